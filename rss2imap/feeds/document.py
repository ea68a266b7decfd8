"""Decodes a feed, detects its format, and parses the entries that are not known yet."""

import hashlib
import json
import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import IO, Any

from rss2imap.articles.excerpt import MAX_ITEM_BYTES, as_excerpt
from rss2imap.errors import Error
from rss2imap.feeds import jsonfeed, limits, oversize, xmlfeed
from rss2imap.feeds.fields import Channel
from rss2imap.feeds.rss2email_keys import rss2email_keys
from rss2imap.feeds.split import Pieces, split
from rss2imap.feeds.unwrap import without_gzip, without_page
from rss2imap.markup.encoding import decoded
from rss2imap.model import Document, Item

_BATCH_SIZE = 10
_BATCH_BYTES = 1 << 20  # The parser holds several copies of a batch.
Reader = Callable[[list[Any]], list[Item | None]]


def parse(
    body: IO[bytes],
    url: str = "",
    known: Container[int] = (),
    fragment: int = 0,
    with_aliases: bool = False,
    content_type: str = "",
    encoding: str = "",
) -> Document:
    """Parse a feed, skipping the entries whose hash is in `known`. Raise Error if the body is not a feed.

    An item that is cut off is left for the next poll to complete. `fragment` is the hash of the item that was cut off
    in the last poll. If it is the same this time, the rest will never come, so the item is taken as it is.
    Only the charset of `content_type` counts, since servers get the format wrong. `encoding` overrules it.
    """
    text, misfit = decoded(without_gzip(body).read(), content_type, url, encoding)
    data = without_page(text.encode())
    del text  # It can take four times the memory of its bytes.
    if start := re.match(rb"(?:<\?xml[^>]*>)?\s*(?=\{)", data):
        document = _json_document(data[start.end() :], url, known)
    else:
        document = _xml_document(data, url, known, fragment, with_aliases)
    return document._replace(misfit=misfit)


def _json_document(data: bytes, url: str, known: Container[int]) -> Document:
    channel, entries = jsonfeed.load(data, url)
    keyed = ((json.dumps(entry).encode(), entry) for entry in entries)
    return _collect(channel, keyed, lambda batch: [_json_item(each, channel) for each in batch], known)


def _xml_document(data: bytes, url: str, known: Container[int], fragment: int, with_aliases: bool) -> Document:
    pieces = split(data)
    try:
        channel = xmlfeed.read_channel(pieces, url)
    except Error:
        raise
    except Exception:  # feedparser fails in many ways, and the items may still be readable.
        channel = Channel(title="", site="", base=url, author="", language="", ttl=0)
    fragment_hash = hash_of_entry(pieces.fragment) if pieces.fragment else 0
    slices = pieces.items
    if fragment_hash and fragment_hash == fragment:
        slices = [*slices, slice(len(pieces.data) - len(pieces.fragment), len(pieces.data))]
    view = memoryview(pieces.data)  # Its slices are not copies.
    keyed_slices = ((view[each], each) for each in slices)
    document = _collect(channel, keyed_slices, lambda batch: _xml_items(pieces, batch, channel), known)
    aliases = {}
    if with_aliases:
        for each in slices:
            entry_hash = hash_of_entry(view[each])
            if entry_hash in document.items:
                aliases[entry_hash] = rss2email_keys(pieces.opening + pieces.data[each] + pieces.closing, url)
    return document._replace(cut_off=pieces.cut_off, fragment=fragment_hash, aliases=aliases)


def hash_of_entry(entry: bytes | memoryview) -> int:
    return int.from_bytes(hashlib.sha256(entry).digest()[:8], signed=True)


def _json_item(entry: Any, channel: Channel) -> Item | None:
    texts = [value for value in entry.values() if isinstance(value, str)] if isinstance(entry, dict) else []
    written = "".join(texts).encode(errors="ignore")
    if not _is_too_large(written, slice(0, len(written))):
        return jsonfeed.read_item(entry, channel)
    item = jsonfeed.read_item(oversize.smaller_json(entry), channel)
    return as_excerpt(item or Item())


def _xml_items(pieces: Pieces, entries: list[slice], channel: Channel) -> list[Item | None]:
    too_large = [each for each in entries if _is_too_large(pieces.data, each)]
    view = memoryview(pieces.data)
    chunks = [oversize.smaller_xml(pieces.data, each) if each in too_large else view[each] for each in entries]
    items = zip(entries, xmlfeed.read_items(pieces, chunks, channel), strict=True)
    return [as_excerpt(item or Item()) if each in too_large else item for each, item in items]


def _is_too_large(data: bytes, entry: slice) -> bool:
    return entry.stop - entry.start > MAX_ITEM_BYTES or limits.has_too_many_marks(data, entry.start, entry.stop)


def _collect(
    channel: Channel, entries: Iterable[tuple[bytes | memoryview, Any]], read: Reader, known: Container[int]
) -> Document:
    """Read the unknown entries in batches. Each of `entries` is the bytes to hash and the value to give to `read`."""
    unchanged = []

    def batches() -> Iterator[dict[int, Any]]:
        batch: list[tuple[int, Any]] = []
        size = 0
        for raw, entry in entries:
            if (entry_hash := hash_of_entry(raw)) in known:
                unchanged.append(entry_hash)
                continue
            if batch and (len(batch) == _BATCH_SIZE or size + len(raw) > _BATCH_BYTES):
                yield dict(batch)
                batch, size = [], 0
            batch.append((entry_hash, entry))
            size += len(raw)
        if batch:
            yield dict(batch)

    found: dict[int, Item | None] = {}
    unreadable = 0
    for batch in batches():
        results = _read_batch(batch, read)
        unreadable += len(batch) - len(results)
        found |= results
    items = {entry_hash: item for entry_hash, item in found.items() if item}
    return Document(
        channel.title, channel.site, items, unchanged=tuple(unchanged), ttl=channel.ttl, unreadable=unreadable
    )


def _read_batch(batch: dict[int, Any], read: Reader) -> dict[int, Item | None]:
    """Return the items by hash, leaving out the entries that cannot be read.

    Reading entries together is faster. If that fails, each is read alone, so that a bad one never loses the rest.
    """
    try:
        return dict(zip(batch, read(list(batch.values())), strict=True))
    except Error:
        raise
    except Exception:  # The parser can raise almost anything.
        items: dict[int, Item | None] = {}
        if len(batch) > 1:
            for entry_hash, entry in batch.items():
                items |= _read_batch({entry_hash: entry}, read)
        return items
