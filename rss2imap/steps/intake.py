"""Identifies a document's items, routes the new ones, and puts them in the outbox."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rss2imap.articles import rules
from rss2imap.articles.edits import edit_due
from rss2imap.articles.fingerprint import article_key, digest, fingerprint
from rss2imap.articles.identity import identify
from rss2imap.articles.links import link_key
from rss2imap.config.settings import Feed
from rss2imap.feeds.dates import article_date
from rss2imap.model import MAIL, SEEN, Article, Document, FeedState, Fingerprint, Item, Origin, Route, Verdict
from rss2imap.steps.context import Context
from rss2imap.steps.newsroom import Newsroom
from rss2imap.stories.bulletins import report_of


class Sighting(NamedTuple):
    digest: int
    item: Item
    fingerprint: Fingerprint
    verdict: Verdict


class Reading(NamedTuple):
    feed: Feed
    feed_id: int
    origin: Origin
    first: bool  # the feed's first fetch
    sightings: list[Sighting]  # oldest first
    unchanged: dict[int, int]
    aliases: Mapping[int, Sequence[str]]


class Intake:
    def __init__(self, context: Context, catch_up: bool) -> None:
        self._context, self._store, self._catch_up = context, context.store, catch_up
        self._newsroom = Newsroom(context)
        self._configured = {feed.key for feed in context.config.feeds}

    def identify(
        self, feed: Feed, state: FeedState, document: Document, listing: dict[int, int], first: bool
    ) -> Reading:
        unchanged = {digest: listing[digest] for digest in document.unchanged}
        fresh = [fingerprint(item) for item in document.items.values()]
        sightings = []
        if fresh:
            self._newsroom.prepare(article_date(found.published, self._context.clock()) for found in fresh)
            if first:
                self._inherit(state.id, fresh)
            # The unchanged entries take part, since they claim their articles and show which keys are shared.
            settled = list(self._store.identities.by_id(unchanged.values()).values())
            stored = settled + self._store.identities.candidates(state.id, fresh)
            verdicts = identify([known.fingerprint for known in settled] + fresh, stored, link_key(document.site))
            sightings = list(map(Sighting, document.items, document.items.values(), fresh, verdicts[len(settled) :]))
        # Feeds list the newest first, which settles the order of equal dates.
        sightings.reverse()
        sightings.sort(key=lambda sighting: sighting.item.published or float("inf"))
        return Reading(feed, state.id, feed.origin(state.title), first, sightings, unchanged, document.aliases)

    def store(self, reading: Reading, now: float) -> list[int]:
        """To be called inside a transaction. Returns the dates of the articles that are new to the feed."""
        listing = dict(reading.unchanged)
        arrivals = [s for s in reading.sightings if s.verdict.status == "new" or not s.verdict.same_feed]
        backlog = reading.feed.backlog
        too_old = {s.digest for s in arrivals[: -backlog or None]} if reading.first and backlog is not None else set()
        for sighting in reading.sightings:
            if sighting.verdict.status == "repeated":
                self._context.observer.decided(reading.origin, sighting.item, sighting.verdict, None)
                continue
            if sighting.verdict.status == "new" or not sighting.verdict.same_feed:
                aliases = reading.aliases.get(sighting.digest)
                seen = self._catch_up or bool(aliases and self._store.feeds.take_imported(reading.feed_id, aliases))
                article = self._arrival(reading, sighting, now, seen, sighting.digest in too_old)
            else:
                article = self._return(reading, sighting, now)
            listing[sighting.digest] = self._store.identities.record(article, reading.feed_id, sighting.fingerprint)
        self._store.feeds.save_listing(reading.feed_id, listing)
        return [article_date(s.item.published, now) for s in (reading.sightings if reading.first else arrivals)]

    def _inherit(self, feed_id: int, fresh: list[Fingerprint]) -> None:
        """A new feed that shows what a removed one showed is that feed at another address."""
        for other, key, shared in self._store.identities.feeds_with(found.hash for found in fresh):
            if key not in self._configured and shared >= min(3, len(fresh) / 2):
                with self._store.transaction():
                    self._store.identities.inherit(feed_id, other)
                return

    def _arrival(self, reading: Reading, sighting: Sighting, now: float, seen: bool, too_old: bool) -> int:
        """An article that this feed has not shown before, though another may have."""
        store, (_, item, found, verdict) = self._store, sighting
        date = article_date(item.published, now)
        route = rules.route(item, date, reading.feed, reading.origin, self._context.config.rules)
        key = article_key(reading.feed.key, found)
        article = verdict.article or store.articles.id_of(key)
        wanted = not (seen or too_old)
        handled = seen or (wanted and not route.drop)
        if article is None:
            article = store.articles.add(Article(0, key, 0, found.hash, date, now, verdict.reason, item), handled)
            if wanted and not route.drop and self._newsroom.is_current(date):
                # A story is named after its first mail, unless that one is to stay out of threads.
                story = key if route.style.thread else digest(key)[: len(key)]
                report = report_of(item, date, reading.feed, reading.origin, story, backlog=reading.first)
                if self._newsroom.file(article, report, found) and SEEN not in route.flags:
                    route = route._replace(flags=(*route.flags, SEEN))
        elif not (handled and store.articles.mark_handled(article)) and not self._goes_here_too(article, route):
            self._context.observer.decided(reading.origin, item, verdict, None)
            return article
        elif store.articles.lacks_body(article, found.hash):
            store.articles.set_item(article, item, now)
        self._context.tally["skipped" if not wanted else "dropped" if route.drop else "new"] += 1
        self._context.observer.decided(reading.origin, item, verdict, route if wanted else None)
        if wanted:
            self._send(article, route, now)
        return article

    def _goes_here_too(self, article: int, route: Route) -> bool:
        if self._context.config.dedupe != "folder" or route.drop:
            return False
        return route.folder not in (*self._store.articles.copies(article), *self._store.outbox.folders_of(article))

    def _send(self, article: int, route: Route, now: float) -> None:
        for output in route.to:
            self._store.outbox.add_article(article, output, route, now)
        if route.drop:
            return
        if route.style.digest:
            self._store.reports.bundle(article, route, now, now + route.style.digest)
        else:
            self._store.outbox.add_article(article, MAIL, route, now)

    def _return(self, reading: Reading, sighting: Sighting, now: float) -> int:
        """An article that this feed has shown before, perhaps in another version."""
        store, (_, item, found, verdict) = self._store, sighting
        article = verdict.article
        self._context.observer.decided(reading.origin, item, verdict, None)
        versions = store.identities.versions(article)
        if verdict.status == "known" or found.hash in (version.hash for version in versions):
            if store.articles.lacks_body(article, found.hash):
                store.articles.set_item(article, item, now)
            return article
        route = rules.route(
            item, store.articles.get(article).date, reading.feed, reading.origin, self._context.config.rules
        )
        gained = found.words - max(version.words for version in versions)
        store.identities.forget_old_versions(article, reading.feed_id)
        if route.style.updates == "ignore" or route.drop or self._catch_up:
            return article
        self._context.tally["edited"] += 1
        store.articles.revise(article, item, found.hash, f"edited: {verdict.reason}", now)
        for copy in store.articles.copies(article).values():
            if rules.may_touch(copy, route):
                store.outbox.add_article(article, MAIL, route._replace(folder=copy.folder), now, edit_due(copy, gained))
        return article
