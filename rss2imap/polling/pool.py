"""Fetches many feeds at once, but only a few from each site."""

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from queue import SimpleQueue
from typing import NamedTuple, Self

from rss2imap.config.settings import Config, Feed
from rss2imap.feeds.limits import GZIP, MAX_BYTES
from rss2imap.model import FeedState, Poll, SiteState
from rss2imap.net import pacing
from rss2imap.polling import sites
from rss2imap.polling.fetch import fetch
from rss2imap.polling.health import site_of_feed
from rss2imap.polling.sites import Visit
from rss2imap.sleep import sleep

MAX_THREADS = 64
_WAITING_RESULTS = 8
_LARGE = 256 << 10  # bytes; reading less than this holds nobody up
_ITEM_BYTES = 1 << 10  # An item costs as much as this, however short it is.
_ITEM_SIGNS = (b"<item", b"<entry", b'"id":')
_MAX_LARGE_WAITING = 32  # Each keeps a file open.
Result = tuple[Feed, FeedState, Poll | None]  # There is no poll if the feed's site had had enough by its turn.


class _Turn(NamedTuple):
    site: str
    feed: Feed
    state: FeedState
    is_wanted: bool  # The site has not had enough yet.


def fetch_all(feeds: Sequence[tuple[Feed, FeedState]], known: Mapping[str, SiteState], config: Config) -> "Pool":
    return Pool(feeds, known, lambda feed, state: fetch(feed, state, config, time.time()), config.site_connections)


def _size(poll: Poll | None) -> int:
    """Estimate the work that a document brings, in bytes."""
    if not (poll and poll.body):
        return 0
    start = poll.body.read(_LARGE)
    size = poll.body.seek(0, os.SEEK_END)
    poll.body.seek(0)
    if start.startswith(GZIP):  # Its size says nothing of what it holds.
        return MAX_BYTES
    return size + _ITEM_BYTES * sum(map(start.count, _ITEM_SIGNS))


class Pool:
    """Starts fetching when it is entered, and yields the results in the order in which they arrive.

    Large documents come last, the smallest first, so that they never hold up the mail of the other feeds.
    Once all have been yielded, `visits` says how each site took it.
    """

    def __init__(
        self,
        feeds: Sequence[tuple[Feed, FeedState]],
        known: Mapping[str, SiteState],
        fetch: Callable[[Feed, FeedState], Poll],
        site_connections: int,
    ) -> None:
        self._fetch, self._total, self._now = fetch, len(feeds), time.time()
        by_site: dict[str, list[tuple[Feed, FeedState]]] = {}
        for feed, state in feeds:
            by_site.setdefault(site_of_feed(feed), []).append((feed, state))
        self._sites = {name: known.get(name, SiteState()) for name in by_site}
        self._paces = {name: sites.pace(site, site_connections, self._now) for name, site in self._sites.items()}
        self._waiting = {name: deque(sites.in_turn(by_site[name], site)) for name, site in self._sites.items()}
        self.visits = dict.fromkeys(by_site, Visit())
        self._active: Counter[str] = Counter()
        self._started: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._results: SimpleQueue[Result | Exception] = SimpleQueue()
        self._room = threading.Semaphore(_WAITING_RESULTS)

    def __enter__(self) -> Self:
        useful = sum(min(len(feeds), self._paces[site].connections) for site, feeds in self._waiting.items())
        for _ in range(min(useful, MAX_THREADS)):
            threading.Thread(target=self._work, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        """If the pass was cut short, the threads end after the request that they are in."""
        with self._lock:
            self._waiting.clear()
        self._room.release(MAX_THREADS)

    def __iter__(self) -> Iterator[Result]:
        large: list[tuple[int, Result]] = []
        for _ in range(self._total):
            result = self._results.get()
            self._room.release()
            if isinstance(result, Exception):
                raise result
            if (size := _size(result[2])) < _LARGE:
                yield result
                continue
            large.append((size, result))
            large.sort(key=lambda each: each[0])
            if len(large) > _MAX_LARGE_WAITING:
                yield large.pop(0)[1]
        while large:
            yield large.pop(0)[1]

    def _work(self) -> None:
        try:
            while turn := self._wait_for_turn():
                poll = self._fetch(turn.feed, turn.state) if turn.is_wanted else None
                with self._lock:
                    self._end_turn(turn, poll)
                self._room.acquire()
                self._results.put((turn.feed, turn.state, poll))
        except Exception as error:
            self._results.put(error)

    def _wait_for_turn(self) -> _Turn | None:
        """Returns None if the thread is not needed, because every site with feeds left has all the threads it may."""
        while True:
            waits = []
            with self._lock:
                for site in self._sites_with_room():
                    if self._has_had_enough(site):
                        return self._start_turn(site, is_wanted=False)
                    feed, _ = self._waiting[site][0]
                    wait = pacing.try_start(site, max(feed.http.site_delay, self._paces[site].delay))
                    if not wait:
                        return self._start_turn(site, is_wanted=True)
                    waits.append(wait)
            if not waits:
                return None
            sleep(min(waits))

    def _sites_with_room(self) -> Iterator[str]:
        """The least busy come first, so that a slow site cannot keep the others waiting."""
        yield from (site for site in self._waiting if not self._active[site])
        busy = [site for site in self._waiting if 0 < self._active[site] < self._paces[site].connections]
        yield from sorted(busy, key=lambda site: self._active[site])

    def _has_had_enough(self, site: str) -> bool:
        is_spent = self._started[site] == self._paces[site].allowance
        return is_spent or sites.must_stop(self.visits[site], self._sites[site], self._now)

    def _start_turn(self, site: str, is_wanted: bool) -> _Turn:
        feed, state = self._waiting[site].popleft()
        if not self._waiting[site]:
            del self._waiting[site]
        self._active[site] += 1
        self._started[site] += is_wanted
        return _Turn(site, feed, state, is_wanted)

    def _end_turn(self, turn: _Turn, poll: Poll | None) -> None:
        site, visit = turn.site, self.visits[turn.site]
        self._active[site] -= 1
        if not poll:
            self.visits[site] = visit._replace(left=visit.left + 1)
            return
        self.visits[site] = sites.after_poll(visit, self._sites[site], turn.state, poll, self._now)
        if 0 < poll.limit_renewed_in <= sites.SHORT_WAIT:
            pacing.hold(site, poll.limit_renewed_in)
