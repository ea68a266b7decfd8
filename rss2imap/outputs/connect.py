"""Makes the output that a setting names."""

from rss2imap.config import settings
from rss2imap.outputs.postgres import PostgresOutput
from rss2imap.outputs.protocol import RemoteOutput
from rss2imap.outputs.telegram import TelegramOutput
from rss2imap.outputs.webhook import WebhookOutput


def open_output(output: settings.Output) -> RemoteOutput:
    match output:
        case settings.Telegram():
            return TelegramOutput(output)
        case settings.Webhook():
            return WebhookOutput(output)
        case settings.Postgres():
            return PostgresOutput(output)
