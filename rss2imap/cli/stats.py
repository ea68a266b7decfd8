"""The stats command."""

import time
from argparse import Namespace
from contextlib import ExitStack, closing
from functools import cache
from typing import Any

from rss2imap.cli.reporter import Reporter
from rss2imap.cli.terminal import say, say_json, say_table
from rss2imap.config.load import load
from rss2imap.config.settings import Feed
from rss2imap.delivery.outbox import paused_until
from rss2imap.delivery.sync import SyncedMailbox
from rss2imap.errors import Error
from rss2imap.mailboxes.connect import open_mailbox
from rss2imap.maintenance.read_counts import Reading, count_reading
from rss2imap.model import MAIL, FeedState
from rss2imap.polling.health import is_dormant
from rss2imap.runlog import RunLog
from rss2imap.store.database import open_store
from rss2imap.text import iso_time, one_line, shorten, span

_HEADINGS = ("FEED", "DELIVERED", "READ", "UNREAD", "FLAGGED", "MOVED OR DELETED", "LAST ARTICLE", "")


def stats(arguments: Namespace) -> int:
    config, now = load(arguments.config), time.time()
    log = RunLog(Reporter(arguments), config.secrets)
    # A copy of the database needs no lock, so this works while a run is at work.
    with open_store(config.database, "scratch") as store, ExitStack() as stack:
        if until := paused_until(store, MAIL, now):
            raise Error(f"the server has asked for a pause until {iso_time(until)}")
        states = store.feeds.states()
        feeds = [(feed, states.get(feed.key, FeedState(feed.key))) for feed in config.feeds]
        mailbox = cache(lambda: stack.enter_context(closing(open_mailbox(config))))
        try:
            readings = count_reading(feeds, SyncedMailbox(mailbox, config, store, log), config, store)
        except Error as error:
            log.failure(error)
            return error.exit_status
    rows = [(feed, state, reading) for (feed, state), reading in zip(feeds, readings, strict=True)]
    rows.sort(key=lambda row: _least_read_first(row[2]))
    if arguments.json:
        say_json({"feeds": [_feed_json(*row, now) for row in rows]})
    elif rows:
        say_table([_HEADINGS, *(_feed_row(*row, now) for row in rows)])
        if any(reading.moved_or_deleted for reading in readings):
            say("\nMail that you moved or deleted counts as read.")
    else:
        say('There are no feeds yet; add one with "rss2imap add".')
    return 0


def _least_read_first(reading: Reading) -> tuple[float, int]:
    return (reading.read / reading.delivered if reading.delivered else 2, -reading.unread)


def _feed_row(feed: Feed, state: FeedState, reading: Reading, now: float) -> tuple[str, ...]:
    return (
        shorten(one_line(feed.label(state.title)), 45),
        f"{reading.delivered:,}",
        f"{reading.read:,} ({reading.read / reading.delivered:.0%})" if reading.delivered else "-",
        f"{reading.unread:,}",
        f"{reading.flagged:,}",
        f"{reading.moved_or_deleted:,}",
        f"{span(max(1, now - state.arrivals[0]))} ago" if state.arrivals else "-",
        "paused" if feed.polling.paused else "dormant" if is_dormant(state, now) else "",
    )


def _feed_json(feed: Feed, state: FeedState, reading: Reading, now: float) -> dict[str, Any]:
    return {
        "name": feed.origin(state.title).name,
        "url": feed.address,
        "category": feed.category,
        **reading._asdict(),
        "last_article": iso_time(max(state.arrivals, default=None)),
        "dormant": is_dormant(state, now),
        "paused": feed.polling.paused,
    }
