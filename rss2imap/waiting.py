"""Waiting."""

import select


def sleep(seconds: float) -> None:
    """Unlike time.sleep, this works under libfaketime, with which people try out a schedule."""
    select.select([], [], [], max(0, seconds))
