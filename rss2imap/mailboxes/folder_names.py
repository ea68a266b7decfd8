"""Folder names as mailboxes spell them, and plainer spellings for names that a mailbox refuses."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

from imapclient import imap_utf7

from rss2imap.articles.fingerprint import hash_of
from rss2imap.mailboxes.protocol import Mailbox, NameRefused

_LONGEST_ASCII_LEVEL = 40


def create_folder(mailbox: Mailbox, folder: str) -> str:
    """Makes the folder under the first spelling that the mailbox takes, and returns that spelling."""
    try:
        return mailbox.create(folder)
    except NameRefused:
        for spelling in plainer_spellings(folder, mailbox.exists):
            with suppress(NameRefused):
                return mailbox.create(spelling)
        raise


def plainer_spellings(folder: str, exists: Callable[[str], bool]) -> list[str]:
    """A name always gives the same spellings, so a new database finds the folder that an earlier one made."""
    levels = folder.split("/")
    # The levels above it that exist already have shown that their names are acceptable.
    accepted = next((depth for depth in range(len(levels) - 1, 0, -1) if exists("/".join(levels[:depth]))), 0)
    spellings = ("/".join([*levels[:accepted], *map(plainer, levels[accepted:])]) for plainer in _PLAINER)
    return [spelling for spelling in dict.fromkeys(spellings) if spelling != folder]


def decoded_name(name: str) -> str:
    """Decodes modified UTF-7. A name that another program wrote in some other way is returned as it is."""
    try:
        return str(imap_utf7.decode(name.encode("ascii")))
    except UnicodeError:
        return name


def _without_symbols(level: str) -> str:
    def is_plain(character: str) -> bool:
        is_letter_or_digit = unicodedata.category(character)[0] in "LMN" and character < "\ufe00"
        return is_letter_or_digit or character in " -_.,()"

    return "".join(each if is_plain(each) else "_" for each in unicodedata.normalize("NFC", level))


def _in_ascii(level: str) -> str:
    unaccented = "".join(each for each in unicodedata.normalize("NFKD", level) if not unicodedata.combining(each))
    plain = re.sub(r"[^A-Za-z0-9 _-]+", "_", unaccented)
    if unaccented.isascii() and len(plain) <= _LONGEST_ASCII_LEVEL:
        return plain
    # So much is lost that different names could become one, unless a hash keeps them apart.
    return f"{plain[: _LONGEST_ASCII_LEVEL - 7].strip('_ ')}-{hash_of(level)[:6]}".lstrip("-")


_PLAINER = (_without_symbols, _in_ascii)
