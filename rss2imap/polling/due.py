"""Which feeds to poll, and when to wake next."""

from collections.abc import Iterator, Sequence

from rss2imap.config.settings import Config, Feed
from rss2imap.model import FeedState
from rss2imap.polling import outage, schedule
from rss2imap.store.database import Store
from rss2imap.text import HOUR, MINUTE
from rss2imap.urls import site_of

_RETRY_MAIL = 5 * MINUTE


def all_feeds(config: Config, store: Store) -> list[tuple[Feed, FeedState]]:
    states = store.feeds.states()
    return [(feed, states.get(feed.key) or FeedState(feed.key)) for feed in config.feeds]


def timetable(
    config: Config, store: Store, now: float, force: bool = False
) -> Iterator[tuple[Feed, FeedState, float | None]]:
    """Yields each feed with its state and its next poll. With `force`, a feed waits only if its server asked.

    While our connection is down, the feeds that need it are all due at the next probe, which chooses among them.
    """
    feeds, paused = all_feeds(config, store), _pause_ends(store, now, force)
    down = store.feeds.outage()
    cut_off = outage.remote(feeds) if down else set()
    for feed, state in feeds:
        due = schedule.next_poll(state, feed.polling, now)
        if due is not None and not schedule.is_held(state, now):
            if force:
                due = now
            elif down and feed.key in cut_off:
                due = outage.next_probe(down, now)
        if due is not None and paused:
            due = max(due, paused.get(site_of(feed.url), due))
        yield feed, state, due


def feeds_available(config: Config, store: Store, now: float) -> list[tuple[Feed, FeedState]]:
    """Returns the feeds that may be polled ahead of their time. Unlike `force`, this respects our own pauses too."""
    paused = _pause_ends(store, now, force=False)
    return [each for each in feeds_due(config, store, now, force=True) if site_of(each[0].url) not in paused]


def _pause_ends(store: Store, now: float, force: bool) -> dict[str, float]:
    ends = {name: schedule.pause_end(site, now, force) for name, site in store.feeds.sites().items()}
    return {name: end for name, end in ends.items() if end > now}


def named_feeds(config: Config, store: Store, names: Sequence[str]) -> list[tuple[Feed, FeedState]]:
    states = store.feeds.states()
    titles = {key: state.title for key, state in states.items()}
    feeds = {feed.key: feed for name in names for feed in config.feeds_named(name, titles)}
    return [(feed, states.get(key) or FeedState(key)) for key, feed in feeds.items()]


def feeds_due(config: Config, store: Store, now: float, force: bool) -> list[tuple[Feed, FeedState]]:
    return [
        (feed, state) for feed, state, due in timetable(config, store, now, force) if due is not None and due <= now
    ]


def with_ids(feeds: Sequence[tuple[Feed, FeedState]], store: Store) -> list[tuple[Feed, FeedState]]:
    """Gives each feed that has never been polled its place in the database."""
    with store.transaction():
        return [(feed, state._replace(id=state.id or store.feeds.id_of(feed.key))) for feed, state in feeds]


def next_wake(config: Config, store: Store, now: float) -> float:
    times = [due for _, _, due in timetable(config, store, now)] + [store.digests.next_due(), now + HOUR]
    if (retry := store.outbox.next_due()) is not None:
        times.append(retry if retry > now else now + _RETRY_MAIL)
    return min(time for time in times if time is not None)
