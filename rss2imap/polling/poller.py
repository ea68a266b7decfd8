"""Polls in rounds until it is clear who is at fault for a silence: the feeds, or our own connection.

outage.py makes the decisions. While the connection is down, no feed's state changes.
"""

import random
from collections.abc import Generator, Sequence

from rss2imap.config.settings import Config
from rss2imap.delivery.lockout import open_with_backoff
from rss2imap.errors import Error
from rss2imap.model import MAIL, Outage
from rss2imap.polling import added, due, outage
from rss2imap.polling.outage import Feeds
from rss2imap.polling.round import Polled, Round
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store

Results = Generator[Polled, None, None]


class Poller:
    """The caller records each result before it takes the next, since later rounds go by the feeds' stored states."""

    def __init__(self, config: Config, store: Store, log: RunLog, accepts_redesign: bool) -> None:
        self._config, self._store, self._log, self._accepts_redesign = config, store, log, accepts_redesign
        self._rounds: list[Round] = []

    def poll(self, names: Sequence[str], force: bool, now: float) -> Results:
        """Polls the named feeds, or else those that are due."""
        config, store = self._config, self._store
        feeds = due.named_feeds(config, store, names) if names else due.feeds_due(config, store, now, force)
        if not feeds:
            return
        if names:
            yield from self._poll_named(feeds)
        elif known := store.feeds.outage():
            yield from self._probe(feeds, known, force)
        else:
            yield from self._poll_as_usual(feeds)
        if not store.is_scratch:
            added.discard(config.database, [url for each in self._rounds for url in each.succeeded], self._now)

    @property
    def _now(self) -> float:
        return self._rounds[-1].ended

    def _poll_as_usual(self, feeds: Feeds) -> Results:
        answered, silent = yield from self._round(feeds)
        if not answered and outage.is_suspected(_feeds_of(silent)):
            asked = {feed.key for feed, _ in feeds}
            others = [each for each in self._available() if each[0].key not in asked]
            answered, silent_witnesses = yield from self._round(outage.witnesses(others, _feeds_of(silent)))
            silent += silent_witnesses
            if not answered and outage.is_down(_feeds_of(silent)):
                self._continue(Outage(since=self._now), silent)
                return
        yield from silent

    def _probe(self, feeds: Feeds, known: Outage, force: bool) -> Results:
        if not force:
            remote = self._only_remote(feeds)
            remote_keys = {feed.key for feed, _ in remote}
            local = [each for each in feeds if each[0].key not in remote_keys]
            feeds = local + outage.probes(random.sample(remote, len(remote)))
        answered, silent = yield from self._round(feeds)
        if answered:
            self._end(known)
            yield from self._poll_as_usual(self._missed(known, already=feeds, silent=silent))
        elif self._only_remote(feeds):
            self._continue(known, silent)

    def _poll_named(self, feeds: Feeds) -> Results:
        """No other feed may be asked, so this can end an outage but not find one."""
        answered, silent = yield from self._round(feeds)
        known = self._store.feeds.outage()
        if known and not answered and silent:
            self._continue(known, silent)
            return
        if known and answered:
            self._end(known)
        yield from silent

    def _round(self, feeds: Feeds) -> Generator[Polled, None, tuple[bool, list[Polled]]]:
        """Returns whether any remote site answered, and the silent remote feeds, which it has not yielded."""
        self._rounds.append(this := Round(self._config, self._store, self._log, self._accepts_redesign))
        yield from this.poll(feeds)
        remote = self._remote()  # A feed's first answer shows whether it is at home.
        yield from (each for each in this.silent if each.feed.key not in remote)
        return bool(this.answered & remote), [each for each in this.silent if each.feed.key in remote]

    def _continue(self, known: Outage, silent: Sequence[Polled]) -> None:
        error = silent[0].poll.error if silent else known.error
        known = known._replace(since=min(known.since, self._now), probed=self._now, error=error)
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

    def _missed(self, ended: Outage, already: Feeds, silent: Sequence[Polled]) -> Feeds:
        """Returns the feeds to poll now that the connection is back. The silent probes get another chance."""
        done = {feed.key for feed, _ in already} - {each.feed.key for each in silent}
        feeds = [each for each in self._available() if each[0].key not in done]
        if not outage.was_brief(ended, self._now):
            return feeds
        due_now = {feed.key for feed, _ in due.feeds_due(self._config, self._store, self._now, force=False)}
        return [(feed, state) for feed, state in feeds if feed.key in due_now or state.failures]

    def _can_reach_mailbox(self) -> bool:
        """A notice that waited in the outbox would make every run complain about the mail server."""
        try:
            open_with_backoff(self._config, self._store, self._now).close()
        except Error:
            return False
        return True

    def _queue_notice(self, known: Outage, is_over: bool) -> None:
        notification = outage.notice(known, is_over, self._now)
        self._store.outbox.add_notification(notification, MAIL, self._config.own_folder(notification.kind))

    def _remote(self) -> set[str]:
        return outage.remote(due.all_feeds(self._config, self._store))

    def _only_remote(self, feeds: Feeds) -> Feeds:
        remote = self._remote()
        return [each for each in feeds if each[0].key in remote]

    def _available(self) -> Feeds:
        return self._only_remote(due.feeds_available(self._config, self._store, self._now))


def _feeds_of(failures: Sequence[Polled]) -> Feeds:
    return [(each.feed, each.state) for each in failures]
