"""Finds the articles that have gone out in digests which the database does not know of.

Such a digest was sent by another machine, or by this one before its database was lost or restored.
"""

from collections import defaultdict
from contextlib import suppress

from rss2imap.config.settings import Config
from rss2imap.delivery.mail import MailDelivery
from rss2imap.delivery.sync import MAILS_READ_TOGETHER, SyncedMailbox
from rss2imap.mailboxes.protocol import FolderError
from rss2imap.store.database import Store


def in_unrecorded_digests(target: str, mail: MailDelivery, config: Config, store: Store) -> set[str]:
    """Returns the keys of the articles that a new digest for the folder `target` must leave out.

    It is empty if the mailbox fails.
    """
    keys: set[str] = set()
    mail.with_mailbox(lambda synced: keys.update(_read_keys(target, synced, config, store)))
    return keys


def _read_keys(target: str, synced: SyncedMailbox, config: Config, store: Store) -> set[str]:
    # A folder that fails is reported when mail is to go there.
    with suppress(FolderError):
        synced.sync(target)
    by_folder = defaultdict(list)
    for folder, message_id in store.mailbox.unrecorded_digests():
        if folder == target or config.dedupe == "everywhere":
            by_folder[folder].append(message_id)

    keys: set[str] = set()
    for folder, message_ids in by_folder.items():
        with suppress(FolderError):
            synced.sync(folder, remove_copies=False)
            for start in range(0, len(message_ids), MAILS_READ_TOGETHER):
                for mails in synced.find(folder, message_ids[start : start + MAILS_READ_TOGETHER]).values():
                    keys.update(mails[0].digest_articles)
    return keys
