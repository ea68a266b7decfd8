"""Keeps the database small, and checks it for damage, once a day."""

from rss2imap.config.settings import Config
from rss2imap.store.database import Store
from rss2imap.text import DAY

_LAST_PRUNED = "housekeeping"  # the name of a stored checkpoint


def last_time(store: Store) -> float | None:
    return store.checkpoint(_LAST_PRUNED)


def is_due(store: Store, now: float) -> bool:
    last = last_time(store)
    return last is None or not last <= now < last + DAY


def prune_database(config: Config, store: Store, now: float) -> None:
    store.verify()
    with store.transaction():
        if config.keep is not None:
            store.articles.prune_bodies(now - config.keep)
        store.stories.forget(now - config.stories.window)
        store.feeds.forget_sites(now - 30 * DAY)
        store.mailbox.stop_expecting(now - 30 * DAY)
        store.set_checkpoint(_LAST_PRUNED, now)
