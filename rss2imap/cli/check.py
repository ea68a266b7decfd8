"""The check command."""

import time
from argparse import Namespace
from contextlib import closing, suppress

from rss2imap.articles.rules import possible_folders
from rss2imap.cli.terminal import complain, home_relative, say, say_table
from rss2imap.cli.warnings import warn_of_settings
from rss2imap.config.load import load
from rss2imap.config.settings import Config
from rss2imap.delivery import lockout
from rss2imap.errors import Error
from rss2imap.mail.render import render_notification
from rss2imap.mailboxes.connect import open_mailbox
from rss2imap.mailboxes.folder_names import create_folder
from rss2imap.mailboxes.protocol import Refusal
from rss2imap.maintenance.probe import probe_mailbox
from rss2imap.model import MAIL, Notification
from rss2imap.outputs.connect import open_output
from rss2imap.store.database import feed_titles, open_store
from rss2imap.store.lock import DatabaseBusy
from rss2imap.text import count, redact


def check(arguments: Namespace) -> int:
    config = load(arguments.config)
    titles = feed_titles(config.database)
    warn_of_settings(config, titles)
    try:
        rows = _folders(config, titles)
    except Error as error:
        raise Error(redact(str(error), config.secrets)) from None
    _end_backoff(config)
    if not arguments.quiet:
        contents = f"{count(len(config.feeds), 'feed')}, {count(len(config.rules), 'rule')}"
        say(f"{home_relative(arguments.config)} is valid: {contents}.")
        if config.imap:
            # What --debug prints is meant for a bug report, which needs no user name.
            say(f"Logged in to {config.imap.host} as {'***' if arguments.debug else config.imap.user}.")
        else:
            say(f"Maildir: {config.maildir}")
        say_table(rows)
    return _send_tests(config, arguments.quiet) if arguments.send else 0


def _end_backoff(config: Config) -> None:
    """The login has just worked, so the next run need not wait to try it."""
    with open_store(config.database, "read") as store:
        is_waiting = lockout.is_backing_off(store)
    if is_waiting:
        with suppress(DatabaseBusy), open_store(config.database, "write") as store:
            lockout.end_backoff(store)


def _send_tests(config: Config, quiet: bool) -> int:
    """The test goes straight to each output, since one that fails should not wait in the outbox."""
    now, failed = time.time(), False
    test = Notification(f"test-{now}", "test", "A test from rss2imap", int(now), "This output works.")
    for name in (MAIL, *config.outputs):
        try:
            if name == MAIL:
                _test_mailbox(test, config, quiet, now)
            else:
                open_output(config.outputs[name]).send([test], now)
        except Error as error:
            complain(redact(f"{name}: {error}", config.secrets))
            failed = True
        else:
            if not quiet:
                say(f"{name}: works")
    return int(failed)


def _test_mailbox(test: Notification, config: Config, quiet: bool, now: float) -> None:
    with closing(open_mailbox(config)) as mailbox:
        findings = list(probe_mailbox(mailbox, config.root, with_keywords=bool(config.imap), now=now))
        shown = [each for each in findings if not (quiet and each.works)]
        if shown:
            say("In a scratch folder:")
            rows = [(f"  {each.ability}", "works" if each.works else "fails", each.meaning) for each in shown]
            say_table([[redact(cell, config.secrets) for cell in row] for row in rows])
        if any(each.is_essential and not each.works for each in findings):
            raise Error("delivery cannot be relied on with this mailbox")
        folder = create_folder(mailbox, config.own_folder(test.kind))
        (outcome,) = mailbox.append(folder, [render_notification(test, now)])
    if isinstance(outcome, Refusal):
        raise Error(outcome.message)


def _folders(config: Config, titles: dict[str, str]) -> list[tuple[str, ...]]:
    folders = {
        folder
        for feed in config.feeds
        for folder in possible_folders(feed, feed.origin(titles.get(feed.key, "")), config.rules)
    }
    with open_store(config.database, "read") as store:
        spellings = store.mailbox.spellings()
    with closing(open_mailbox(config)) as mailbox:
        existing = set(map(mailbox.native_name, mailbox.folders()))
        native = {name: mailbox.native_name(spellings.get(name, name)) for name in sorted(folders)}
    return [
        (
            f"  {name}",
            "exists" if there in existing else "made when needed",
            "" if there == name else f"as {home_relative(there)}",
        )
        for name, there in native.items()
    ]
