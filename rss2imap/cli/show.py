"""The show command."""

import re
import sys
from argparse import Namespace
from email.parser import BytesHeaderParser

from rss2imap.cli.terminal import say, say_table
from rss2imap.config.load import load
from rss2imap.errors import UsageError
from rss2imap.markup.plain import plain_text
from rss2imap.markup.sanitize import mended_tree
from rss2imap.markup.scan import headline
from rss2imap.masking import secrets_in
from rss2imap.store.database import open_store
from rss2imap.text import iso_time, without_secrets

_HEADER_BYTES = 1 << 18


def show(arguments: Namespace) -> int:
    config = load(arguments.config, strict=False)
    key = re.search(r"\b[0-9a-f]{24}\b", (_id_on_standard_input() if arguments.id == "-" else arguments.id).lower())
    with open_store(config.database, "read") as store:
        if not key or not (id_ := store.articles.id_by_mail(key[0])):
            raise UsageError("no stored article has that id; give the Message-ID or X-Article-Id of an article's mail")
        article, delivered = store.articles.get(id_), store.articles.delivered(id_)
        feeds, waiting = store.identities.feeds_of(id_), store.outbox.folders_of(id_)
    item, addresses = article.item, {feed.key: feed.address for feed in config.feeds}
    rows = [
        ("Title", headline(item)),
        ("Link", item.link),
        ("Author", item.author),
        ("Tags", ", ".join(item.tags)),
        ("Date", iso_time(article.date)),
        ("First seen", iso_time(article.first_seen)),
        *(("Feed", addresses.get(feed, "(no longer configured)")) for feed in feeds),
        ("Id", f"{article.key}, revision {article.revision}"),
        ("Guid", item.guid),
        ("Hash", article.hash),
        ("Identity", article.reason),
        ("Story", article.story),
        *(("Mail", f"{mail.folder}  {mail.message_id}") for mail in delivered.values()),
        *(("Waiting", folder) for folder in waiting),
    ]
    # A private feed may repeat the token of its address in its articles' links.
    tokens = [secret for feed in config.feeds if feed.key in feeds for secret in secrets_in(feed.url)]
    say_table([(f"{name}:", without_secrets(value, tokens)) for name, value in rows if value])
    say()
    if article.pruned:
        say("(Its text is no longer stored.)")
    else:
        say(without_secrets(plain_text(mended_tree(article.page or item.body, item.base)), tokens))
    return 0


def _id_on_standard_input() -> str:
    headers = BytesHeaderParser().parsebytes(sys.stdin.buffer.read(_HEADER_BYTES).removeprefix(b"\xef\xbb\xbf"))
    return str(headers.get("X-Article-Id") or headers.get("Message-ID", ""))
