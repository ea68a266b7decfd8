"""The save command."""

import time
from argparse import Namespace

from rss2imap.cli.passes import opened
from rss2imap.cli.reporter import Reporter
from rss2imap.config.load import load
from rss2imap.control.saving import queue_saved_page
from rss2imap.delivery.mail import MailDelivery
from rss2imap.errors import Error, UsageError
from rss2imap.fulltext.page import readable_page
from rss2imap.masking import public
from rss2imap.model import SAVED_BY_USER
from rss2imap.urls import is_web


def save(arguments: Namespace) -> int:
    config, reporter = load(arguments.config), Reporter(arguments)
    typed = arguments.url.strip().strip("<>")
    address = typed if "://" in typed else f"https://{typed}"
    if not is_web(address):
        raise UsageError("that is not a web address; give one such as https://example.org/page")
    try:
        page = readable_page(address, config.feed_for_page(address), reporter.warning)
    except Error as error:
        raise error.about(public(address)) from None
    with opened(config, reporter) as (store, log), MailDelivery(config, store, log) as mail:
        with store.transaction(durable=True):
            queue_saved_page(page, SAVED_BY_USER, config, store, time.time())
        mail.deliver_all()
    if log.counts["problems"]:
        return 1
    reporter.summary(f'Saved "{page.title}" to {config.own_folder("saved")}.')
    return 0
