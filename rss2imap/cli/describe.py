"""The commands that describe rss2imap to shells and editors."""

from argparse import Namespace

import shtab

from rss2imap.cli.arguments import parser
from rss2imap.cli.terminal import say_json
from rss2imap.config.json_schema import json_schema


def completion(arguments: Namespace) -> int:
    print(shtab.complete(parser(for_files=shtab.FILE), arguments.shell))
    return 0


def schema(_: Namespace) -> int:
    say_json(json_schema())
    return 0
