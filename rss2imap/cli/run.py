"""The run command, as far as it goes when nothing is due."""

import time
from argparse import Namespace

from rss2imap.cli.terminal import say
from rss2imap.config.load import load
from rss2imap.config.settings import Config
from rss2imap.idle import has_work
from rss2imap.store.database import open_store
from rss2imap.store.lock import DatabaseBusy


def run_once(arguments: Namespace) -> int:
    config = load(arguments.config)
    is_ordinary = not (arguments.feeds or arguments.all or arguments.dry_run or arguments.catch_up)
    if is_ordinary and config.feeds and _is_idle(config):
        if not arguments.quiet:
            say("Nothing is due.")
        return 0
    from rss2imap.cli.passes import make_pass  # The pipeline and its libraries would double an idle run's cost.

    return make_pass(config, arguments)


def _is_idle(config: Config) -> bool:
    try:
        with open_store(config.database, "write") as store:
            return not has_work(config, store, time.time())
    except DatabaseBusy:
        return False  # The pass says what is the matter.
