"""Prints and prompts. Text from a feed is printed through here, so that it cannot control the terminal."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import TextIO

from rss2imap.text import printable

_REORDERING = re.compile("[\r\u202a-\u202e\u2066-\u2069]")


def say(text: str = "", file: TextIO | None = None) -> None:
    print(_REORDERING.sub("", printable(text)), file=file)


def complain(text: str) -> None:
    say(f"rss2imap: {text}", sys.stderr)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(question: str, default: str = "") -> str:
    try:
        return input(f"{question} [{default}] " if default else f"{question} ").strip() or default
    except EOFError:
        raise KeyboardInterrupt from None


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip())


def home_relative(path: str) -> str:
    home = os.path.expanduser("~")
    return "~" + path.removeprefix(home) if path.startswith(home + os.sep) else path


def _width(text: str) -> int:
    """Return the number of terminal columns that the text takes."""
    width = 0
    for character in text:
        if unicodedata.east_asian_width(character) in "WF":
            width += 2
        elif not unicodedata.combining(character):
            width += 1
    return width
