"""Cuts down an entry that is too large, before a parser makes many copies of it."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

_TEXT_BYTES = 64 << 10  # what is kept of one text
_MAX_NAMES = _MAX_OF_A_NAME = 100
_TOKEN = re.compile(rb"""<(?:!\[CDATA\[|!--|(/?)([\w:.-]++)(?>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*)>)""")
_CLOSERS = {b"<![CDATA[": b"]]>", b"<!--": b"-->"}
_INLINE_FILE = re.compile(rb"data:[\w/+.-]{1,100};base64,[\w+/=\s]{1000,}+")
_HALF_A_TAG_OR_ENTITY = re.compile(rb"(?:<[^<>]*+|&#?\w*+)\Z")


def smaller_json(entry: dict[str, Any]) -> dict[str, Any]:
    def opening(text: str) -> str:
        utf8 = text.encode(errors="ignore")
        return _opening(utf8, 0, len(utf8)).decode()

    return {key: opening(value) if isinstance(value, str) else value for key, value in entry.items()}


def smaller_xml(data: bytes, entry: slice) -> bytes:
    """Return the entry with its short elements whole, wherever they stand, and only the start of its long ones.

    The long ones go last, since a cut may leave tags open that would swallow whatever follows.
    """
    tags = _tags(data, entry.start, entry.stop)
    root = next(tags)
    whole: list[bytes] = []
    cut: list[bytes] = []
    sizes: Counter[bytes] = Counter()
    for first, last in _children(tags, data, entry):
        name = first[2]
        if first.end() - first.start() > _TEXT_BYTES or sizes[name] > _TEXT_BYTES:
            continue  # An attribute holds a whole file, or there is enough of this kind.
        if last.end() - first.start() <= _TEXT_BYTES:
            whole.append(data[first.start() : last.end()])
        else:
            cut.append(first[0] + _closed(_opening(data, first.end(), last.start())) + b"</%s>" % name)
        sizes[name] += last.end() - first.start()
    start_tag = root[0] if root.end() - root.start() <= _TEXT_BYTES else b"<%s>" % root[2]
    return b"".join((start_tag, *whole, *cut, b"</%s>" % root[2]))


def _children(
    tags: Iterator[re.Match[bytes]], data: bytes, entry: slice
) -> Iterator[tuple[re.Match[bytes], re.Match[bytes]]]:
    """Yield the first and the last tag of each child. They are the same if it has no end tag."""

    @cache
    def last_end_tag(name: bytes) -> int:
        return data.rfind(b"</" + name, entry.start, entry.stop)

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


def _tags(data: bytes, position: int, end: int) -> Iterator[re.Match[bytes]]:
    """Yield the tags outside of CDATA and comments. A section that is never closed counts as text."""
    closers = dict(_CLOSERS)
    while token := _TOKEN.search(data, position, end):
        position = token.end()
        if token[2]:
            yield token
        elif closer := closers.get(token[0]):
            found = data.find(closer, position, end)
            if found < 0:
                del closers[token[0]]
            position = max(position, found)


def _opening(data: bytes, start: int, end: int) -> bytes:
    """Return the start of a text. Files that are written into it are left out, so that there is room for words."""
    kept = b""
    while len(kept) < _TEXT_BYTES and start < end:
        stop = min(end, start + _TEXT_BYTES - len(kept))
        found = data.find(b"data:", start, stop)
        file = _INLINE_FILE.match(data, found, end) if found >= 0 else None
        if found >= 0:
            stop = found if file else found + len(b"data:")
        kept += data[start:stop]
        start = file.end() if file else stop
    return kept.decode(errors="ignore").encode()  # The cut may have gone through a character.


def _closed(text: bytes) -> bytes:
    if text.rfind(b"<![CDATA[") > text.rfind(b"]]>"):
        return text + b"]]>"
    return _HALF_A_TAG_OR_ENTITY.sub(b"", text)
