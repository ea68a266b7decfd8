"""How much markup a feed may hold. Parsing costs time for each tag and entity, and counting them costs almost none."""

import re
from itertools import islice

from rss2imap.errors import Error

MAX_BYTES = 64 << 20
GZIP = b"\x1f\x8b"  # how a gzip file starts
MAX_ITEMS = 25_000
MAX_TAGS = 3_000_000  # start and end tags together, with those in the articles' HTML
MAX_ENTITIES = 5_000_000
MAX_JSON_VALUES = 2_000_000
MAX_HEAD_BYTES = 4 << 20
MAX_ROOT_BYTES = 8 << 10  # The start tags of the root and the channel are parsed again with each item.
MAX_ITEM_MARKS = 300_000
MAX_OF_A_KIND = 200  # how many categories, authors, enclosures and so on are read from one item
_HEAD_MARKS = 10_000
_MARKS = (b"<", b"=", b"&", b"\n", b"://")  # In plain text, a line or an address becomes a tag.


def check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise Error(f"too many items: the limit is {MAX_ITEMS:,}")


def check_xml(data: bytes) -> None:
    if data.count(b"<") > MAX_TAGS:
        raise Error(f"too many tags: the limit is {MAX_TAGS:,}")
    if data.count(b"&") > MAX_ENTITIES:
        raise Error(f"too many entities: the limit is {MAX_ENTITIES:,}")


def check_json(data: bytes) -> None:
    """Each value follows one of these signs. Those inside texts are counted too, for which the limit leaves room."""
    if sum(map(data.count, b"[{,")) > MAX_JSON_VALUES:
        raise Error(f"its JSON has too many values: the limit is {MAX_JSON_VALUES:,}")
    check_xml(data)


def check_head(head: bytes, opening: bytes) -> None:
    if len(head) > MAX_HEAD_BYTES:
        raise Error(f"too much stands outside its items: the limit is {MAX_HEAD_BYTES >> 20} MiB")
    if len(opening) > MAX_ROOT_BYTES:
        raise Error(f"its root element has too many attributes: the limit is {MAX_ROOT_BYTES >> 10} KiB")


def start_of_head(head: bytes) -> bytes:
    """Return as much of the head as is worth parsing."""
    cut = next(islice(re.finditer(b"|".join(_MARKS), head), _HEAD_MARKS, None), None)
    return head[: cut.start()] if cut else head


def has_too_many_marks(data: bytes, start: int, end: int) -> bool:
    """Whether an item has too many tags, attributes, entities, lines and addresses to be read whole."""
    return end - start > MAX_ITEM_MARKS and sum(data.count(sign, start, end) for sign in _MARKS) > MAX_ITEM_MARKS
