"""Ends a connection at a deadline, whatever the peer does.

A timeout on each read would let a server drip bytes for ever. So a watchdog thread shuts the socket down instead.
"""

import os
import socket
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Self

from rss2imap.sleep import sleep

_WATCH_INTERVAL = 0.1
_lock = threading.Lock()
_watched: set["Deadline"] = set()


class Deadline:
    """While this is entered, the socket given to `watch` is shut down once time.monotonic() reaches `deadline`."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self._handle: socket.socket | None = None

    def __enter__(self) -> Self:
        with _lock:
            _start_watchdog()
            _watched.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            _watched.discard(self)
        self.let_go()

    def watch(self, connected: socket.socket) -> None:
        self.let_go()
        # TLS takes the original socket over, so a duplicate is kept.
        self._handle = socket.socket(fileno=os.dup(connected.fileno()))

    def let_go(self) -> None:
        with _lock:
            if self._handle:
                self._handle.close()

    def time_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def cut(self) -> None:
        if self._handle:
            with suppress(OSError):
                self._handle.shutdown(socket.SHUT_RDWR)


@cache
def _start_watchdog() -> None:
    """The cache makes this start only one thread. The thread clears it when it ends for lack of work."""

    def watch() -> None:
        while True:
            sleep(_WATCH_INTERVAL)
            with _lock:
                if not _watched:
                    _start_watchdog.cache_clear()
                    return
                for each in _watched:
                    if each.deadline <= time.monotonic():
                        each.cut()

    threading.Thread(target=watch, daemon=True).start()
