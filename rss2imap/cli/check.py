"""The check command."""

import time
from argparse import Namespace
from contextlib import closing

from rss2imap.articles.rules import possible_folders
from rss2imap.cli.terminal import complain, home_relative, say, say_table
from rss2imap.config.load import load
from rss2imap.config.settings import Config
from rss2imap.errors import Trouble
from rss2imap.mail.compose import compose
from rss2imap.mail.headers import bulletin_headers, bulletin_id
from rss2imap.mail.layout import bulletin_page
from rss2imap.model import MAIL, STATUS_FOLDER, Bulletin, Letter
from rss2imap.outputs.mailbox import open_mailbox
from rss2imap.steps.dispatch import send_bulletin
from rss2imap.store.database import feed_titles
from rss2imap.text import count, redact


def check(arguments: Namespace) -> int:
    config = load(arguments.config)
    titles = feed_titles(config.database)
    try:
        rows = _folders(config, titles)
    except Trouble as trouble:
        raise Trouble(redact(str(trouble), config.secrets)) from None
    if not arguments.quiet:
        contents = f"{count(len(config.feeds), 'feed')}, {count(len(config.rules), 'rule')}"
        say(f"{home_relative(arguments.config)} is valid: {contents}.")
        say(f"Logged in to {config.imap.host} as {config.imap.user}." if config.imap else f"Maildir: {config.maildir}")
        say_table(rows)
    return _send_tests(config, arguments.quiet) if arguments.send else 0


def _send_tests(config: Config, quiet: bool) -> int:
    """Straight to each output: a test that fails should not wait in the outbox."""
    now, failed = time.time(), False
    test = Bulletin(f"test-{now}", "test", "A test from rss2imap", int(now), "This output works.")
    for name in (MAIL, *config.outputs):
        try:
            _mail(test, config) if name == MAIL else send_bulletin(test, config.outputs[name], now)
        except Trouble as trouble:
            complain(redact(f"{name}: {trouble}", config.secrets))
            failed = True
        else:
            if not quiet:
                say(f"{name}: works")
    return int(failed)


def _mail(test: Bulletin, config: Config) -> None:
    letter = Letter(bulletin_id(test), compose(bulletin_headers(test), bulletin_page(test)), (), test.date)
    with closing(open_mailbox(config)) as mailbox:
        (refusal,) = mailbox.append(STATUS_FOLDER, [letter])
    if refusal:
        raise Trouble(refusal.message)


def _folders(config: Config, titles: dict[str, str]) -> list[tuple[str, ...]]:
    folders = {
        folder
        for feed in config.feeds
        for folder in possible_folders(feed, feed.origin(titles.get(feed.key, "")), config.rules)
    }
    with closing(open_mailbox(config)) as mailbox:
        existing = set(map(mailbox.native_name, mailbox.folders()))
        return [
            (f"  {name}", "exists" if mailbox.native_name(name) in existing else "made when needed")
            for name in sorted(folders)
        ]
