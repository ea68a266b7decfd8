"""Turns the articles that are held for digests into mail for the outbox, when their time has come."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from rss2imap.clock import next_beat
from rss2imap.config.settings import Config
from rss2imap.delivery.mail import MailDelivery
from rss2imap.delivery.reroute import reroute_held_articles
from rss2imap.digests import schedule
from rss2imap.digests.front_page import Teaser, front_page
from rss2imap.digests.parts import in_parts
from rss2imap.digests.teasers import teaser
from rss2imap.digests.unrecorded import in_unrecorded_digests
from rss2imap.model import MAIL, HeldArticle, Notification, Route, RoutedArticle
from rss2imap.store.database import Store
from rss2imap.text import MINUTE


def queue_held_articles(config: Config, store: Store, mail: MailDelivery, now: float) -> None:
    """A set time is served once by the first run after it, with whatever that run has fetched."""
    if schedule.periods(config):
        _catch_up_with_beats(store, now)
    served = schedule.set_times_served(config, store)
    come = schedule.times_come(served, now)
    if (come or store.digests.any_due(now)) and (digests := due_digests(store.digests.held(), come, now)):
        reroute_held_articles([each for held in digests for each in held], config, store, now)
        # With a period, one folder can have many digests.
        already_sent = cache(lambda folder: in_unrecorded_digests(folder, mail, config, store))
        for held in due_digests(store.digests.held(), come, now):
            _queue_digest(held, already_sent(held[0].route.folder), config, store, now)
    if times := schedule.times_to_serve(served, now):
        with store.transaction():
            for each in times:
                store.set_checkpoint(schedule.checkpoint_of(each), now)


def _queue_digest(held: Sequence[HeldArticle], sent: Collection[str], config: Config, store: Store, now: float) -> None:
    unsent = [(each.article, each.route) for each in held if store.articles.key_of(each.article) not in sent]
    if not unsent:
        with store.transaction():
            store.digests.release(held)
        return
    mails, representative = digest_mails(unsent, config, store, now)
    # An article leaves the queue in the transaction that puts its digest into the outbox.
    with store.transaction():
        for mail in mails:
            store.outbox.add_notification(mail, MAIL, representative.route.folder, representative)
        store.digests.release(held)


def _catch_up_with_beats(store: Store, now: float) -> None:
    """What the first run after a beat has fetched is due at once. Else a daily run would send every other day."""
    last_run = store.checkpoint(schedule.BEATS_SERVED) or now
    fresh = store.digests.added_since(last_run)
    states = store.feeds.states() if fresh else {}
    with store.transaction():
        for feed, period in fresh:
            if feed in states and 0 < (since := states[feed].digests_since) <= last_run:
                store.digests.bring_forward(feed, period, next_beat(since, period, last_run))
        store.set_checkpoint(schedule.BEATS_SERVED, now)


def due_digests(held: Iterable[HeldArticle], times_come: Collection[str], now: float) -> list[list[HeldArticle]]:
    """Returns the articles of each digest that is due. One that was added in the future means the clock went back."""
    groups: dict[tuple[str, str], list[HeldArticle]] = defaultdict(list)
    for each in held:
        groups[digest_of(each.route)].append(each)
    digests = []
    for (_, feed), articles in groups.items():
        due = {each.route.mail_options.digest for each in articles if each.due <= now or each.added > now + MINUTE}
        if feed:  # With a period, a feed has one mail, which takes along what is not due yet.
            digests.append(articles if due else [])
        else:
            digests.append([each for each in articles if _is_served(each.route, due, times_come)])
    return [articles for articles in digests if articles]


def digest_of(route: Route) -> tuple[str, str]:
    """Returns the folder and the feed's key. The key is "" at set times, when all feeds of a folder share a mail."""
    return route.folder, "" if isinstance(route.mail_options.digest, tuple) else route.origin.key


def digest_mails(
    articles: Sequence[tuple[int, Route]], config: Config, store: Store, now: float
) -> tuple[list[Notification], RoutedArticle]:
    """Returns the mails of one digest, and the article by which they are routed again and expire."""
    teasers = []
    for id_, route in articles:
        article = store.articles.get(id_)._replace(story=store.stories.story_of(id_))
        teasers.append(Teaser(article.key, article.date, route, teaser(article, route)))
    digest = front_page(teasers, [feed.key for feed in config.feeds], now)
    id_, route = max(articles, key=lambda each: _lifetimes(each[1]))
    return in_parts(digest), RoutedArticle(store.articles.get(id_), route)


def _is_served(route: Route, due: Collection[object], times_come: Collection[str]) -> bool:
    times = route.mail_options.digest
    return times in due or (isinstance(times, tuple) and any(each in times_come for each in times))


def _lifetimes(route: Route) -> tuple[float, float]:
    return route.mail_options.expire_unread or math.inf, route.mail_options.expire or math.inf
