"""One pass: every stage, in order.

    control -> due -> fetch -> parse -> recognise -> decide -> group -> apply -> deliver -> announce -> expire

Applying and announcing fill the outbox. Delivering empties it, and has mail/render.py make each mail on the way.
Each stage is imported only when it has work, so an idle run stays small and the first request leaves early.
"""

import time
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rss2imap.config.settings import Config, Feed
from rss2imap.control.schedule import LAST_CHECK, next_check
from rss2imap.delivery.mail import MailDelivery
from rss2imap.maintenance import prune
from rss2imap.maintenance.routing import follow_rule_changes
from rss2imap.model import MAIL, Document, FeedState, Poll
from rss2imap.polling import due
from rss2imap.polling.outage import Feeds
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store

if TYPE_CHECKING:
    from rss2imap.polling.rounds import Round
    from rss2imap.stories.assigner import StoryAssigner


class Request(NamedTuple):
    feeds: tuple[str, ...] = ()  # poll only these
    force: bool = False  # also poll the feeds that are not yet due
    catch_up: bool = False  # record what is there as seen
    deliver: bool = True
    watching: bool = False


def run(config: Config, store: Store, log: RunLog, request: Request) -> None:
    if request.deliver and store.outbox.next_due() is not None:
        from rss2imap.delivery.reroute import reroute_waiting_mail

        reroute_waiting_mail(config, store, log)
    with MailDelivery(config, store, log) as mail:
        edited = _take_requests(config, store, log, request, mail)
        if edited is config:
            _pass(config, store, log, request, mail)
            return
    # A request has changed rules.yaml, and the rest of the pass goes by the new file.
    with MailDelivery(edited, store, log) as mail:
        _pass(edited, store, log, request, mail)


def _take_requests(config: Config, store: Store, log: RunLog, request: Request, mail: MailDelivery) -> Config:
    now = time.time()
    if not (config.control and request.deliver):
        return config
    if not request.force and next_check(config.control, store, now, request.watching) > now:
        return config
    from rss2imap.control.folders import ControlFolders

    with store.transaction():
        store.set_checkpoint(LAST_CHECK, now)
    folders = ControlFolders(config, store, log)
    mail.with_mailbox(folders.check)
    return folders.config


def _pass(config: Config, store: Store, log: RunLog, request: Request, mail: MailDelivery) -> None:
    if request.feeds:
        feeds = due.named_feeds(config, store, request.feeds)
    else:
        feeds = due.feeds_due(config, store, time.time(), request.force)
    with _reusing_connections() if feeds or store.outbox.is_due(MAIL, time.time()) else nullcontext():
        _stages(feeds, config, store, log, request, mail)


def _reusing_connections() -> AbstractContextManager[None]:
    from rss2imap.net.session import reusing_connections

    return reusing_connections()


def _stages(feeds: Feeds, config: Config, store: Store, log: RunLog, request: Request, mail: MailDelivery) -> None:
    if feeds:
        _poll(feeds, config, store, log, request, mail)
    if not request.deliver:
        if not request.catch_up:
            from rss2imap.maintenance.expire import expire_mail

            expire_mail(config, store, log, mail, time.time())
        return
    follow_rule_changes(config, store, log)
    # Ordinary mail goes first, so that it never waits for a language model to write a briefing.
    mail.deliver_all()
    if config.stories.alert or config.stories.digest or config.digest_options() or store.digests.count():
        from rss2imap.digests.announce import queue_alerts_and_digests

        queue_alerts_and_digests(config, store, log, mail)
        mail.deliver_all()
    if store.outbox.other_outputs():
        from rss2imap.delivery.remote import deliver_to_outputs

        deliver_to_outputs(config.outputs, store, log)

    daily = prune.is_due(store, time.time())
    if daily or request.force:
        from rss2imap.maintenance.expire import expire_mail

        expire_mail(config, store, log, mail, time.time())
    if daily:
        prune.prune_database(config, store, time.time())


def _poll(feeds: Feeds, config: Config, store: Store, log: RunLog, request: Request, mail: MailDelivery) -> None:
    from rss2imap.polling import added
    from rss2imap.polling.rounds import ConnectionWatch

    poller = _Poller(config, store, log, request, mail)
    watch = ConnectionWatch(config, store, log, poller.poll_round, poller.ingest)
    if request.feeds:
        watch.poll_named(feeds)
    else:
        watch.poll(feeds, request.force)
    if request.deliver:
        added.discard(config.database, poller.succeeded, time.time())


class _Poller:
    def __init__(self, config: Config, store: Store, log: RunLog, request: Request, mail: MailDelivery) -> None:
        self._config, self._store, self._log, self._request, self._mail = config, store, log, request, mail
        self.succeeded: list[str] = []  # the addresses of the feeds that were polled without an error

    def poll_round(self, feeds: Feeds) -> "Round":
        """Takes each feed through the stages as it arrives. Fetching and storing mail go on in other threads meanwhile.

        A failure that may not be the feed's own is put aside until the other answers are in.
        """
        from rss2imap.polling import outage, sites, validators
        from rss2imap.polling.pool import fetch_all
        from rss2imap.polling.rounds import Round
        from rss2imap.polling.visits import record_visits, refusals_to_record

        known_sites, is_down = self._store.feeds.sites(), bool(self._store.feeds.outage())
        answered, silent, refused = set(), [], []
        feeds = [(feed, validators.for_options(state, feed)) for feed, state in due.with_ids(feeds, self._store)]
        with fetch_all(feeds, known_sites, self._config) as responses:
            if self._request.deliver and not is_down and any(state.polled is None for _, state in feeds):
                self._get_ready()
            for done, (feed, state, poll) in enumerate(responses, 1):
                if poll:
                    poll, document = self._parse(feed, state, poll)
                    if outage.shows_connection(poll):
                        answered.add(feed.key)
                    if not document and outage.may_be_ours(poll, is_down):
                        silent.append((feed, state, poll))
                    elif sites.may_be_refusal(poll):
                        refused.append((feed, state, poll))
                    else:
                        self.ingest(feed, state, poll, document)
                    del document  # It may be large, and would stay while its mail is made and the next is read.
                self._log.progress("Fetching", done, len(feeds))
                if self._request.deliver:
                    self._mail.deliver_until(responses.has_next)
        record_visits(responses.visits, known_sites, self._config, self._store, self._log, time.time())
        for failure in refusals_to_record(refused, responses.visits, known_sites, time.time()):
            self.ingest(*failure)
        return Round(answered, silent)

    def _parse(self, feed: Feed, state: FeedState, poll: Poll) -> tuple[Poll, Document | None]:
        """A run in which every feed is unchanged does without the parsers."""
        if not poll.body:
            return poll, None
        from rss2imap.polling.reading import parse_response

        return parse_response(poll, feed, state, self._store, self._request.catch_up)

    def ingest(self, feed: Feed, state: FeedState, poll: Poll, document: Document | None = None) -> None:
        import random

        from rss2imap.ingest.apply import apply, report
        from rss2imap.ingest.decide import decide
        from rss2imap.ingest.group import group_into_stories
        from rss2imap.ingest.recognise import recognise

        config, catch_up = self._config, self._request.catch_up
        poll = poll._replace(error=self._log.redact(poll.error))
        history = recognise(document, feed, state, self._removed_feeds, self._store)
        plan = decide(feed, state, poll, document, history, config, catch_up, time.time(), random.random())
        plan = group_into_stories(plan, self._assigner)
        apply(plan, self._store)
        report(plan, self._log)
        if not poll.error:
            self.succeeded.append(feed.url)

    def _get_ready(self) -> None:
        """A feed's first poll brings mail, so the wait for it is used to log in and to load the later stages."""

        self._mail.get_ready()

    @cached_property
    def _removed_feeds(self) -> set[str]:
        return self._store.feeds.keys() - {feed.key for feed in self._config.feeds}

    @cached_property
    def _assigner(self) -> "StoryAssigner":
        from rss2imap.stories.assigner import StoryAssigner

        return StoryAssigner(self._config.stories, self._store, time.time())
