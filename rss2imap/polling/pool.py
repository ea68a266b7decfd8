"""Fetches many feeds at once, but only a few from each site.

A thread stays with its site, so that one connection serves the site's feeds one after another.
"""

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from queue import Empty, Queue
from typing import Self

from rss2imap.config.settings import Config, Feed
from rss2imap.feeds.limits import GZIP, MAX_BYTES
from rss2imap.model import FeedState, Poll, SiteState
from rss2imap.net import pacing
from rss2imap.net import session as kept
from rss2imap.polling import sites
from rss2imap.polling.fetch import fetch
from rss2imap.polling.health import site_of_feed
from rss2imap.polling.sites import Visit
from rss2imap.urls import host_of

_FIRST_THREADS = 20
_MAX_THREADS = 64
# Threads cost memory, so more are started only while the pass has nothing to do but wait for them.
_MORE_THREADS = 4
_PATIENCE = 0.03  # seconds
_LONG_QUEUE = 1.0  # seconds; a site that is done sooner than this is not worth another TLS handshake
_WAITING_RESULTS = 8
_LARGE = 256 << 10  # bytes; reading less than this holds nobody up
_ITEM_BYTES = 1 << 10  # An item costs as much as this, however short it is.
_ITEM_SIGNS = (b"<item", b"<entry", b'"id":')
_MAX_LARGE_WAITING = 32  # Each keeps a file open.
Response = tuple[Feed, FeedState, Poll | None]  # There is no poll if the feed's site had had enough by its turn.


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
    """Starts fetching when it is entered, and yields the responses in the order in which they arrive.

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
        self._waiting_on_host = Counter(host_of(feed.url) for feed, _ in feeds)
        useful = sum(min(len(feeds), self._paces[site].connections) for site, feeds in self._waiting.items())
        self._spare_threads = min(_MAX_THREADS, useful)
        self._waited = 0.0  # for results, since threads were last started
        self._latest: dict[str, tuple[float, float]] = {}  # when each site's latest poll started and ended
        self._changed = threading.Condition()
        self._results: Queue[Response | Exception] = Queue(_WAITING_RESULTS)

    def __enter__(self) -> Self:
        self._start_threads(_FIRST_THREADS)
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._waiting.clear()
            self._changed.notify_all()
        self._results.maxsize = 0  # lets the threads finish if the pass was cut short
        while self.has_next():
            self._results.get()

    def __iter__(self) -> Iterator[Response]:
        large: list[tuple[int, Response]] = []
        for _ in range(self._total):
            result = self._next_result()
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

    def has_next(self) -> bool:
        return not self._results.empty()

    def _next_result(self) -> Response | Exception:
        while self._spare_threads and self._waiting:
            started = time.monotonic()
            try:
                result = self._results.get(timeout=max(0, _PATIENCE - self._waited))
            except Empty:
                self._waited = 0
                self._start_threads(_MORE_THREADS)
            else:
                self._waited += time.monotonic() - started
                return result
        return self._results.get()

    def _start_threads(self, number: int) -> None:
        for _ in range(min(number, self._spare_threads)):
            self._spare_threads -= 1
            threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        taken = self._take()
        while taken:
            site, feed, state, is_wanted = taken
            started = time.monotonic()
            try:
                poll = self._fetch(feed, state) if is_wanted else None
            except Exception as error:
                self._results.put(error)
                return
            with self._changed:
                self._latest[site] = (started, time.monotonic())
                self._note(site, state, poll)
            if not self._waiting_on_host[host := host_of(feed.url)]:
                kept.close_host(host)
            # The site counts as active during this wait, or another thread would take it for one without a connection.
            self._results.put((feed, state, poll))
            with self._changed:
                self._active[site] -= 1
                self._changed.notify()
                # A site that did not answer has left no connection, and must not hold the thread.
                taken = self._take(preferred=site if poll and poll.status else "")

    def _note(self, site: str, state: FeedState, poll: Poll | None) -> None:
        visit = self.visits[site]
        if not poll:
            self.visits[site] = visit._replace(left=visit.left + 1)
            return
        self.visits[site] = sites.after_poll(visit, self._sites[site], state, poll, self._now)
        if 0 < poll.limit_renewed_in <= sites.SHORT_WAIT:
            pacing.hold(site, poll.limit_renewed_in)

    def _take(self, preferred: str = "") -> tuple[str, Feed, FeedState, bool] | None:
        """Returns the next feed with its site, and whether to fetch it."""
        with self._changed:
            while self._waiting:
                waits = [_LONG_QUEUE]
                for site in self._sites_in_order(preferred):
                    feeds = self._waiting[site]
                    pace, (feed, state) = self._paces[site], feeds[0]
                    if self._active[site] >= pace.connections:
                        continue
                    is_wanted = not self._has_had_enough(site)
                    if is_wanted and (wait := pacing.try_start(site, max(feed.http.site_delay, pace.delay))):
                        waits.append(wait)
                        continue
                    self._waiting.pop(site).popleft()
                    if feeds:
                        self._waiting[site] = feeds  # to the back, so that sites take turns
                    self._active[site] += 1
                    self._waiting_on_host[host_of(feed.url)] -= 1
                    self._started[site] += is_wanted
                    return site, feed, state, is_wanted
                self._changed.wait(min(waits))
            self._changed.notify_all()
            return None

    def _sites_in_order(self, preferred: str) -> Iterator[str]:
        """A site gets a further connection only from a thread that would otherwise have nothing to do."""
        if preferred in self._waiting:
            yield preferred
        yield from (site for site in self._waiting if not self._active[site])
        busy = [site for site in self._waiting if self._active[site] and not self._is_nearly_done(site)]
        yield from sorted(busy, key=lambda site: self._active[site] / len(self._waiting[site]))

    def _is_nearly_done(self, site: str) -> bool:
        """A request that hangs must not hold up the site's other feeds, however quick the last one was."""
        if site not in self._latest:
            return False
        started, ended = self._latest[site]
        is_quick = (ended - started) * len(self._waiting[site]) < _LONG_QUEUE * self._active[site]
        return is_quick and time.monotonic() - ended < _LONG_QUEUE

    def _has_had_enough(self, site: str) -> bool:
        is_spent = self._started[site] == self._paces[site].allowance
        return is_spent or sites.must_stop(self.visits[site], self._sites[site], self._now)
