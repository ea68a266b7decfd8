"""Recovers the database from the whole mailbox."""

from rss2imap.articles.rules import possible_folders
from rss2imap.config.settings import Config
from rss2imap.delivery.survey import all_folders
from rss2imap.delivery.sync import SyncedMailbox
from rss2imap.mailboxes.protocol import FolderError
from rss2imap.model import ReadPosition
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store


def read_every_folder(synced: SyncedMailbox, config: Config, store: Store, log: RunLog, now: float) -> None:
    folders, known_until = all_folders(synced, config, store), store.expiry.latest_delivery()
    for done, folder in enumerate(folders, 1):
        try:
            if store.mailbox.position(folder) != ReadPosition():
                # Mail that the reader has moved back shows only beside the UID that it had.
                synced.sync(folder, remove_copies=False)
            synced.read_afresh(folder, remove_copies=False)
        except FolderError as error:
            log.failure(error)
        log.progress("Reading folders", done, len(folders))
    # A database that knew of every delivery also knows which articles it has not sent.
    if known_until is None or known_until < (store.expiry.latest_delivery() or 0):
        _expect_expired_articles(folders, config, store, now)


def _expect_expired_articles(folders: list[str], config: Config, store: Store, now: float) -> None:
    """Expired mail leaves no trace but its folder, and a feed may still show the article."""
    titles, delivered_until = store.feeds.titles(), store.expiry.latest_delivery() or now
    with store.transaction():
        for feed in config.feeds:
            names = possible_folders(feed, feed.origin(titles.get(feed.key) or "{feed}"), config.rules)
            if any(_stands_for(name, folder) for name in names for folder in folders):
                state = store.feeds.state_of(store.feeds.id_of(feed.key))
                store.feeds.save(state._replace(rebuilt=now, delivered_until=delivered_until))


def _stands_for(name: str, folder: str) -> bool:
    start, placeholder, _ = name.partition("{")
    return folder.startswith(start) if placeholder else folder == name
