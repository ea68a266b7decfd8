"""Polls in rounds until it is clear who is at fault for a silence: the feeds, or our own connection.

polling/outage.py makes the decisions. While the connection is down, no feed's state changes.
"""

import random
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rss2imap.config.settings import Config, Feed
from rss2imap.delivery.lockout import open_with_backoff
from rss2imap.errors import Error
from rss2imap.model import MAIL, FeedState, Outage, Poll
from rss2imap.polling import due, outage
from rss2imap.polling.outage import Feeds
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store

Failure = tuple[Feed, FeedState, Poll]


class Round(NamedTuple):
    """What came of polling some feeds. The polls in `silent` got no answer, and are not recorded yet."""

    answered: set[str]  # the keys of the feeds whose answers show that the connection works
    silent: list[Failure]


class ConnectionWatch:
    def __init__(
        self,
        config: Config,
        store: Store,
        log: RunLog,
        poll: Callable[[Feeds], Round],
        record: Callable[[Feed, FeedState, Poll], None],
    ) -> None:
        self._config, self._store, self._log = config, store, log
        self._poll_round, self._record = poll, record
        self._remote = self._remote_now()

    def poll(self, feeds: Feeds, force: bool) -> None:
        if not (known := self._store.feeds.outage()):
            self._poll_as_usual(feeds)
            return
        if not force:
            remote = self._only_remote(feeds)
            local = [each for each in feeds if each[0].key not in self._remote]
            feeds = local + outage.probes(random.sample(remote, len(remote)))
        answered, silent = self._round(feeds)
        if answered:
            self._end(known)
            self._poll_as_usual(self._missed(known, already=feeds, silent=silent))
        elif self._only_remote(feeds):
            self._continue(known, silent)

    def poll_named(self, feeds: Feeds) -> None:
        """No other feed may be asked, so this can end an outage but not find one."""
        answered, silent = self._round(feeds)
        known = self._store.feeds.outage()
        if known and not answered and silent:
            self._continue(known, silent)
            return
        if known and answered:
            self._end(known)
        self._blame_feeds(silent)

    def _poll_as_usual(self, feeds: Feeds) -> None:
        answered, silent = self._round(feeds)
        if answered or not outage.is_suspected(_feeds_of(silent)):
            self._blame_feeds(silent)
            return
        asked = {feed.key for feed, _ in feeds}
        others = [each for each in self._available() if each[0].key not in asked]
        answered, silent_witnesses = self._round(outage.witnesses(others, _feeds_of(silent)))
        silent += silent_witnesses
        if answered or not outage.is_down(_feeds_of(silent)):
            self._blame_feeds(silent)
        else:
            self._continue(Outage(since=time.time()), silent)

    def _round(self, feeds: Feeds) -> tuple[bool, list[Failure]]:
        """Returns whether any remote site answered, and the remote feeds that were silent."""
        if not feeds:
            return False, []
        answered, silent = self._poll_round(feeds)
        if not silent and not self._store.feeds.outage():
            return bool(answered), []
        self._remote = self._remote_now()  # A feed's first answer shows whether it is at home.
        self._blame_feeds([each for each in silent if each[0].key not in self._remote])
        return bool(answered & self._remote), [each for each in silent if each[0].key in self._remote]

    def _blame_feeds(self, silent: Sequence[Failure]) -> None:
        for failure in silent:
            self._record(*failure)

    def _continue(self, known: Outage, silent: Sequence[Failure]) -> None:
        now = time.time()
        error = self._log.redact(silent[0][2].error) if silent else known.error
        known = known._replace(since=min(known.since, now), probed=now, error=error)
        self._log.counts.update(polled=len(silent), failed=len(silent))
        is_worth_telling = outage.is_worth_telling(known)
        tell = self._log.problem if is_worth_telling and not known.told else self._log.warning
        tell(outage.describe(known))
        sends_notice = is_worth_telling and not known.noticed and self._can_reach_mailbox()
        with self._store.transaction():
            if sends_notice:
                self._queue_notice(known, is_over=False)
            self._store.feeds.save_outage(known._replace(told=is_worth_telling, noticed=known.noticed or sends_notice))

    def _end(self, known: Outage) -> None:
        with self._store.transaction():
            if outage.is_worth_telling(known) and not known.noticed:
                self._queue_notice(known, is_over=True)
            self._store.feeds.end_outage()

    def _missed(self, ended: Outage, already: Feeds, silent: Sequence[Failure]) -> Feeds:
        """Returns the feeds to poll now that the connection is back. The silent probes get another chance."""
        now = time.time()
        done = {feed.key for feed, _ in already} - {feed.key for feed, _, _ in silent}
        feeds = [each for each in self._available() if each[0].key not in done]
        if not outage.was_brief(ended, now):
            return feeds
        due_now = {feed.key for feed, _ in due.feeds_due(self._config, self._store, now, force=False)}
        return [(feed, state) for feed, state in feeds if feed.key in due_now or state.failures]

    def _can_reach_mailbox(self) -> bool:
        """A notice that waited in the outbox would make every run complain about the mail server."""
        try:
            open_with_backoff(self._config, self._store, time.time()).close()
        except Error:
            return False
        return True

    def _queue_notice(self, known: Outage, is_over: bool) -> None:
        notification = outage.notice(known, is_over, time.time())
        self._store.outbox.add_notification(notification, MAIL, self._config.own_folder(notification.kind))

    def _remote_now(self) -> set[str]:
        return outage.remote(due.all_feeds(self._config, self._store))

    def _only_remote(self, feeds: Feeds) -> Feeds:
        return [each for each in feeds if each[0].key in self._remote]

    def _available(self) -> Feeds:
        return self._only_remote(due.feeds_available(self._config, self._store, time.time()))


def _feeds_of(failures: Sequence[Failure]) -> Feeds:
    return [(feed, state) for feed, state, _ in failures]
