"""Makes the output that a setting names. Each one's libraries are imported only when it is used."""

from rss2imap.config import settings
from rss2imap.outputs.mailbox import Mailbox
from rss2imap.outputs.remote import RemoteOutput


def open_mailbox(config: settings.Config, withhold: int | None = None) -> Mailbox:
    """`withhold` is the hash of credentials that must not be sent, as LoginRefused gave it."""
    if config.imap:
        from rss2imap.outputs.imap.mailbox import ImapMailbox

        return ImapMailbox(config.imap, config.directory, withhold)
    from rss2imap.outputs.maildir import Maildir

    return Maildir(config.maildir)


def open_output(output: settings.Output) -> RemoteOutput:
    match output:
        case settings.Telegram():
            from rss2imap.outputs.telegram import TelegramOutput

            return TelegramOutput(output)
        case settings.Webhook():
            from rss2imap.outputs.webhook import WebhookOutput

            return WebhookOutput(output)
        case settings.Postgres():
            from rss2imap.outputs.postgres import PostgresOutput

            return PostgresOutput(output)
