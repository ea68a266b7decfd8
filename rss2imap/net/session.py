"""Keeps connections open between the requests of one pass, since a TLS handshake costs more than a request."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from rss2imap.net.transport import Connection, Route

MAX_KEPT = 64
# A router may forget a quiet connection without telling either end, and a request on it would then time out.
MAX_IDLE_SECONDS = 15


class _Kept(NamedTuple):
    route: "Route"
    connection: "Connection"
    since: float


_lock = threading.Lock()
_kept: list[_Kept] = []  # the oldest first
_keeping = threading.Event()


@contextmanager
def reusing_connections() -> Iterator[None]:
    """Outside this block, each connection is closed after its one request."""
    _keeping.set()
    try:
        yield
    finally:
        with _lock:
            _keeping.clear()
            _close(lambda _: True)


def is_keeping() -> bool:
    return _keeping.is_set()


def take(route: "Route") -> "Connection | None":
    """Returns a connection that was made for this very route. It is the caller's alone from then on."""
    with _lock:
        _close_old()
        for index in reversed(range(len(_kept))):
            if _kept[index].route == route:
                return _kept.pop(index).connection
    return None


def keep(route: "Route", connection: "Connection") -> None:
    with _lock:
        if not is_keeping():
            connection.close()
            return
        _kept.append(_Kept(route, connection, time.monotonic()))
        _close_old()


def close_host(host: str) -> None:
    with _lock:
        _close(lambda each: each.route.host == host)


def _close_old() -> None:
    while _kept and (len(_kept) > MAX_KEPT or time.monotonic() - _kept[0].since > MAX_IDLE_SECONDS):
        _kept.pop(0).connection.close()


def _close(is_unwanted: Callable[[_Kept], bool]) -> None:
    for each in list(filter(is_unwanted, _kept)):
        _kept.remove(each)
        each.connection.close()
