"""Cuts an XML feed into its items, so that each can be parsed alone.

This way a broken item does not affect the others, and a known item is not parsed again.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rss2imap.errors import Error
from rss2imap.feeds import limits

MAX_EXPANSION = 1 << 20
_ATTRIBUTES = rb"""(?:\s(?>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*)|/)?"""
_ROOT = re.compile(rb"<!--.*?(?:-->|\Z)|<((?:[\w.-]+:)?(rss|feed|rdf|channel))" + _ATTRIBUTES + rb">", re.I | re.S)
_CHANNEL = re.compile(rb"<channel" + _ATTRIBUTES + rb"(?<!/)>", re.I)
_ENTITY = re.compile(rb"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')""")
_REFERENCE = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&([\w.-]+);", re.S)  # CDATA is matched only to skip it.
_WEB_PAGE = re.compile(rb"<(?:!doctype\s+html|html|head|body|div|h1)\b", re.I)


class Pieces(NamedTuple):
    opening: bytes  # the start tags that an item needs around it
    closing: bytes
    head: bytes  # the document without its items
    entries: list[bytes]
    cut_off: bool
    fragment: bytes  # the incomplete last item of a document that is cut off


def split(data: bytes) -> Pieces:
    """Split a UTF-8 document. Whatever comes before the root element is dropped, including the DOCTYPE."""
    root = _root(data)
    limits.check_xml(data)
    if entities := {name: double or single for name, double, single in _ENTITY.findall(data, 0, root.start())}:
        data = _expand(data[root.start() :], entities)
        root = _root(data)
    kind = root[2].lower()
    items, open_item = _items(data, root.end(), b"entry" if kind == b"feed" else b"item")
    if not items and not open_item:  # The items may have a namespace prefix, or the other format's tag name.
        items, open_item = _items(data, root.end(), rb"(?:[\w.-]+:)?(?:item|entry)")
    opening, closing = root[0], b"</" + root[1] + b">"
    if kind == b"rss":
        channel = _CHANNEL.search(data, root.end(), items[0].start if items else len(data))
        opening, closing = opening + (channel[0] if channel else b"<channel>"), b"</channel>" + closing
    last = items[-1].stop if items else root.end()
    outer_tags = _tags(data, open_item or last, rb"(?:[\w.-]+:)?(?:rss|feed|rdf|channel)")
    end = next((tag for tag in outer_tags if tag[1]), None)
    if end and open_item:
        items.append(slice(open_item, end.start()))
        last = end.start()
    fragment = data[open_item:] if open_item and not end else b""
    first = items[0].start if items else last
    head = data[root.start() : first] + data[last : len(data) - len(fragment)]
    limits.check_head(head, opening)
    cut_off = not end and not root[0].endswith(b"/>")
    entries = [data[item] for item in items]
    return Pieces(opening=opening, closing=closing, head=head, entries=entries, cut_off=cut_off, fragment=fragment)


def _root(data: bytes) -> re.Match[bytes]:
    root = next((match for match in _ROOT.finditer(data, 0, 1 << 20) if match[1]), None)
    if root and not re.search(rb"<html\b", data[: root.start()], re.I):
        return root
    if root and data[: root.start()].rstrip().endswith(b"?>"):  # The feed follows a server's error page.
        return root
    if _WEB_PAGE.search(data, 0, 4096):
        raise Error('a web page, not a feed; "rss2imap add" finds the feed behind a page')
    if re.fullmatch(rb"(?:<\?xml[^>]*>)?\s*", data):
        raise Error("the document is empty")
    raise Error("not a feed: neither RSS, Atom nor JSON Feed")


def _expand(data: bytes, entities: dict[bytes, bytes]) -> bytes:
    if any(name in entities for value in entities.values() for name in _REFERENCE.findall(value)):
        raise Error("its XML entities are nested, which is refused because their expansion has no limit")
    if sum(len(entities.get(match[1], b"")) for match in _REFERENCE.finditer(data)) > MAX_EXPANSION:
        raise Error(f"its XML entities expand too far: the limit is {MAX_EXPANSION >> 20} MiB")
    return _REFERENCE.sub(lambda match: entities.get(match[1], match[0]), data)


def _items(data: bytes, start: int, name: bytes) -> tuple[list[slice], int]:
    """Return the slices of the complete items, and the start of an unfinished last item (0 if there is none)."""
    items, opened = [], 0
    for tag in _tags(data, start, name):
        if tag[0].endswith(b"/>"):
            continue
        if opened:  # A start tag also ends an item whose end tag is missing.
            items.append(slice(opened, tag.end() if tag[1] else tag.start()))
            limits.check_items(len(items))
        opened = 0 if tag[1] else tag.start()
    return items, opened


def _tags(data: bytes, position: int, name: bytes) -> Iterator[re.Match[bytes]]:
    """Yield the start and end tags with that name, except in CDATA, in comments, or as an empty pair."""
    empty = name + rb">\s*</" + name + rb">"
    pattern = re.compile(rb"<(?:!\[CDATA\[|!--|" + empty + rb"|(/?)" + name + _ATTRIBUTES + rb">)", re.I)
    boundary = re.compile(rb"</" + name + rb">\s*<" + name + rb"\b", re.I)
    # The next position of each closer is remembered, so that a missing one is searched for only once.
    ends = {b"]]>": 0, b"-->": 0}
    while match := pattern.search(data, position):
        position = match.end()
        if match[1] is not None:
            yield match
            continue
        if not match[0].startswith(b"<!"):
            continue
        closer = b"-->" if match[0] == b"<!--" else b"]]>"
        if 0 <= ends[closer] < position:
            ends[closer] = data.find(closer, position)
        end = ends[closer]
        if end < 0:
            continue
        if closer == b"-->" and (inner := pattern.search(data, position, end)) and inner[1]:
            continue  # The comment holds the end tag of the item around it, so it was never closed.
        # If another section opens inside this one and past an item's end, this one was never closed.
        reopened = data.find(match[0], position, end)
        next_item = boundary.search(data, position, reopened) if reopened >= 0 else None
        position = next_item.start() if next_item else end
