"""Opens the mailbox that the settings name."""

from rss2imap.config.settings import Config
from rss2imap.mailboxes.imap.mailbox import ImapMailbox
from rss2imap.mailboxes.maildir import Maildir
from rss2imap.mailboxes.protocol import Mailbox


def open_mailbox(config: Config, withhold: int | None = None) -> Mailbox:
    """`withhold` is the hash of credentials that must not be sent, as LoginRefused gave it."""
    return ImapMailbox(config.imap, config.directory, withhold) if config.imap else Maildir(config.maildir)
