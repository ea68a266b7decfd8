"""The command that changes a feed's options in rules.yaml. It never prints a value, since that may be a secret."""

import os
import re
from argparse import Namespace
from collections.abc import Mapping, Sequence

from rss2imap.articles import rules
from rss2imap.cli.terminal import complain, say
from rss2imap.cli.warnings import warn_of_feeds, warn_of_login_hosts
from rss2imap.config import edit, save
from rss2imap.config.load import parse, read_text
from rss2imap.config.schema import FEED_KEYS
from rss2imap.config.settings import Config, Feed
from rss2imap.config.syntax import suggestion
from rss2imap.errors import UsageError
from rss2imap.maintenance.readdress import readdress
from rss2imap.store.database import feed_titles, open_store


def set_options(arguments: Namespace) -> int:
    file, changes = arguments.config, _changes(arguments.changes)
    text = read_text(file)
    before = parse(text, file, os.environ, strict=False)
    titles = feed_titles(before.database)
    old, *others = before.feeds_named(arguments.feed, titles)
    if others:
        addresses = ", ".join(each.address for each in (old, *others))
        raise UsageError(f"several feeds have that name; give one of their addresses: {addresses}")
    edited = edit.with_options(text, old.key, changes, file)
    after = parse(edited, file, os.environ, strict=False)
    new = after.feeds[before.feeds.index(old)]
    _check(new, changes, after)

    def replace(current: str) -> str:
        if current != text:
            raise UsageError(f"{file} was changed meanwhile; try again")
        return edited

    if new.key != old.key and os.path.exists(before.database):
        # If the file cannot be written, the database stays as it was too.
        with open_store(before.database, "write") as store, store.transaction(durable=True):
            readdress(old, new, store)
            save.change(file, replace)
    else:
        save.change(file, replace)

    warn_of_feeds([new], after, titles)
    warn_of_login_hosts(before, after)
    was, now = (feed.origin(titles.get(old.key, "")) for feed in (old, new))
    for rule in after.rules:
        if rules.may_apply(rule.match, was) and not rules.may_apply(rule.match, now):
            complain(f"the rule on line {rule.line} no longer applies to this feed")
    if not arguments.quiet:
        say(f"Changed {', '.join(changes)} of {now.name}." if edited != text else f"{now.name} is set so already.")
        folders_before = set(rules.possible_folders(old, was, before.rules))
        if old.key in titles and folders_before != set(rules.possible_folders(new, now, after.rules)):
            say('Move the mail that it has delivered with "rss2imap refile".')
    return 0


def _changes(words: Sequence[str]) -> dict[str, object]:
    changes: dict[str, object] = {}
    for number, word in enumerate(words, 1):
        key, equals, value = word.partition("=")
        if not equals or not re.fullmatch(r"\w{1,30}", key, re.ASCII):
            raise UsageError(f"change number {number} is not KEY=VALUE; put a value that has spaces in quotes")
        if key not in FEED_KEYS:
            raise UsageError(f'a feed has no option "{key}"; {suggestion(key, FEED_KEYS)}')
        if key in changes:
            raise UsageError(f'"{key}" is given twice')
        if key == "headers" and value:
            raise UsageError('"headers" takes several lines; edit them in rules.yaml')
        if re.search("[\ud800-\udfff]", value):
            raise UsageError(f'the value of "{key}" is not UTF-8 text')
        changes[key] = _as_written(value)
    return changes


def _as_written(value: str) -> object:
    """Numbers and booleans go without quotes, but only if YAML writes them exactly as they were typed."""
    if re.fullmatch(r"0|[1-9][0-9]{0,8}", value):
        return int(value)
    return {"": None, "true": True, "false": False}.get(value, value)


def _check(feed: Feed, changes: Mapping[str, object], config: Config) -> None:
    """Finds the mistakes that reading the file without its environment lets pass."""
    files = {"url": feed.path, "stylesheet": feed.mail_options.stylesheet, "ca_file": feed.http.ca_file}
    for key, path in files.items():
        if changes.get(key) is not None and path and "${" not in path and not os.path.isfile(path):
            wanted = "start with http:// or https://, or name a file" if key == "url" else "name a file"
            raise UsageError(f'"{key}" must {wanted}; a relative path starts from {config.directory}')
    other_names = (each.name.casefold() for each in config.feeds if each is not feed)
    if "name" in changes and feed.name and feed.name.casefold() in other_names:
        raise UsageError("another feed has that name; choose a different one")
