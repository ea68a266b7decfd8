"""The command that moves delivered mail to where today's rules put it."""

import time
from argparse import Namespace

from rss2imap.cli.passes import opened
from rss2imap.cli.reporter import Reporter
from rss2imap.cli.terminal import say
from rss2imap.config.load import load
from rss2imap.delivery.mail import MailDelivery
from rss2imap.maintenance.refile import Refiler, WhyLeft
from rss2imap.maintenance.routing import record_routing
from rss2imap.polling import due
from rss2imap.text import count

_WHY_LEFT: dict[WhyLeft, str] = {
    "dropped": "that a rule now drops",
    "undecided": "for which a rule needs text that is no longer stored, or takes too long",
    "adopted": "that you may have moved yourself",
    "unfinished": 'with an edit under way; do "rss2imap run", then refile again',
}


def refile(arguments: Namespace) -> int:
    dry_run = arguments.dry_run
    config, reporter = load(arguments.config), Reporter(arguments, dry_run)
    with opened(config, reporter, dry_run) as (store, log), MailDelivery(config, store, log) as mail:
        feeds = [feed for feed, _ in due.named_feeds(config, store, tuple(arguments.feeds))] or list(config.feeds)
        refiler = Refiler(feeds, config, store, log, dry_run)
        if refiler.has_work():
            mail.with_mailbox(refiler.refile)
        with store.transaction():
            record_routing(feeds, config, store, time.time())
    moved, left = refiler.outcome
    if dry_run or not arguments.quiet:
        for (folder, target), number in sorted(moved.items()):
            say(f"{folder} -> {target}: {count(number, 'mail')}")
        for why, number in (+left).items():
            say(f"Left alone: {count(number, 'article')} {_WHY_LEFT[why]}.")
    mails = count(moved.total(), "mail")
    reporter.summary(f"Dry run. {mails} to move." if dry_run else f"{mails} moved.")
    return 1 if log.counts["problems"] else 0
