"""The limits on input: a feed past them is refused, and an entry past them is cut down.

Both happen before parsing, which costs time for each tag and entity. Counting them costs almost none.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from rss2imap.articles.excerpt import MAX_ITEM_BYTES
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
_TEXT_BYTES = 64 << 10  # what is kept of one text
_MAX_NAMES = _MAX_OF_A_NAME = 100
_TOKEN = re.compile(rb"""<(?:!\[CDATA\[|!--|(/?)([\w:.-]++)(?>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*)>)""")
_CLOSERS = {b"<![CDATA[": b"]]>", b"<!--": b"-->"}
_INLINE_FILE = re.compile(rb"data:[\w/+.-]{1,100};base64,[\w+/=\s]{1000,}+")
_HALF_A_TAG_OR_ENTITY = re.compile(rb"(?:<[^<>]*+|&#?\w*+)\Z")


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


def is_too_large(entry: bytes) -> bool:
    """Whether an entry has too many bytes, or tags, attributes, entities, lines and addresses, to be read whole."""
    if len(entry) <= MAX_ITEM_MARKS:
        return False
    return len(entry) > MAX_ITEM_BYTES or sum(map(entry.count, _MARKS)) > MAX_ITEM_MARKS


def smaller_json(entry: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _opening(value.encode(errors="ignore")).decode() if isinstance(value, str) else value
        for key, value in entry.items()
    }


def smaller_xml(entry: bytes) -> bytes:
    """Return the entry with its short elements whole, wherever they stand, and only the start of its long ones.

    The long ones go last, since a cut may leave tags open that would swallow whatever follows.
    """
    tags = _tags(entry)
    root = next(tags)
    whole: list[bytes] = []
    cut: list[bytes] = []
    sizes: Counter[bytes] = Counter()
    for first, last in _children(tags, entry):
        name = first[2]
        if first.end() - first.start() > _TEXT_BYTES or sizes[name] > _TEXT_BYTES:
            continue  # An attribute holds a whole file, or there is enough of this kind.
        if last.end() - first.start() <= _TEXT_BYTES:
            whole.append(entry[first.start() : last.end()])
        else:
            cut.append(first[0] + _closed(_opening(entry[first.end() : last.start()])) + b"</%s>" % name)
        sizes[name] += last.end() - first.start()
    start_tag = root[0] if root.end() - root.start() <= _TEXT_BYTES else b"<%s>" % root[2]
    return b"".join((start_tag, *whole, *cut, b"</%s>" % root[2]))


def _children(tags: Iterator[re.Match[bytes]], entry: bytes) -> Iterator[tuple[re.Match[bytes], re.Match[bytes]]]:
    """Yield the first and the last tag of each child. They are the same if it has no end tag."""

    @cache
    def last_end_tag(name: bytes) -> int:
        return entry.rfind(b"</" + name)

    seen: Counter[bytes] = Counter()
    for first in tags:
        name = first[2]
        if first[1] or (name not in seen and len(seen) == _MAX_NAMES):
            continue
        seen[name] += 1
        last = first
        if not _is_empty(first) and last_end_tag(name) > first.start():
            depth = 1
            for last in tags:
                if last[2] == name and not _is_empty(last):
                    depth += -1 if last[1] else 1
                    if not depth:
                        break
        if seen[name] <= _MAX_OF_A_NAME:
            yield first, last


def _is_empty(tag: re.Match[bytes]) -> bool:
    return tag.string.endswith(b"/>", 0, tag.end())


def _tags(entry: bytes) -> Iterator[re.Match[bytes]]:
    """Yield the tags outside of CDATA and comments. A section that is never closed counts as text."""
    closers, position = dict(_CLOSERS), 0
    while token := _TOKEN.search(entry, position):
        position = token.end()
        if token[2]:
            yield token
        elif closer := closers.get(token[0]):
            found = entry.find(closer, position)
            if found < 0:
                del closers[token[0]]
            position = max(position, found)


def _opening(text: bytes) -> bytes:
    """Return the start of a text. Files that are written into it are left out, so that there is room for words."""
    kept, start = b"", 0
    while len(kept) < _TEXT_BYTES and start < len(text):
        stop = start + _TEXT_BYTES - len(kept)
        found = text.find(b"data:", start, stop)
        file = _INLINE_FILE.match(text, found) if found >= 0 else None
        if found >= 0:
            stop = found if file else found + len(b"data:")
        kept += text[start:stop]
        start = file.end() if file else stop
    return kept.decode(errors="ignore").encode()  # The cut may have gone through a character.


def _closed(text: bytes) -> bytes:
    if text.rfind(b"<![CDATA[") > text.rfind(b"]]>"):
        return text + b"]]>"
    return _HALF_A_TAG_OR_ENTITY.sub(b"", text)
