"""Gives a feed's history and its waiting mail to the feed's new address."""

from rss2imap.config.settings import Feed
from rss2imap.model import FeedState
from rss2imap.store.database import Store


def readdress(old: Feed, new: Feed, store: Store) -> None:
    """Call this inside a transaction. What was learnt about the old server is dropped, so the feed is due at once."""
    if not (before := store.feeds.states().get(old.key)):
        return
    state = FeedState(
        new.key,
        before.id,
        title=before.title,
        was_read=before.was_read,
        succeeded=before.succeeded,
        arrivals=before.arrivals,
        first_address=before.first_address or (old.list_address() if before.was_read else ""),
    )
    store.feeds.change_key(state.id, new.key)
    store.feeds.save(state)
    origin = new.origin(state.title, state.first_address)
    store.outbox.change_origin(old.key, origin)
    store.expiry.change_feed_key(old.key, new.key)
    store.digests.change_origin(old.key, origin)
