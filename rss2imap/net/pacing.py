"""Spaces the starts of requests to a site. Feeds, pictures, enclosures and pages all wait in the same line."""

import threading
import time

from rss2imap.sleep import sleep
from rss2imap.urls import site_of

_lock = threading.Lock()
_not_before: dict[str, float] = {}


def try_start(site: str, delay: float) -> float:
    """Returns how long to wait before trying again. 0 means start now, and the next request then waits for `delay`."""
    with _lock:
        now = time.monotonic()
        if (wait := _not_before.pop(site, now) - now) > 0:
            _not_before[site] = now + wait
            return wait
        if delay:
            _not_before[site] = now + delay
        return 0


def hold(site: str, seconds: float) -> None:
    with _lock:
        _not_before[site] = max(_not_before.get(site, 0), time.monotonic() + seconds)


def wait_for_turn(url: str, delay: float) -> None:
    while wait := try_start(site_of(url), delay):
        sleep(wait)
