"""Computes the values that identify an article.

They are all stored. If a change here or in a parser gives an item another hash, raise HASH_VERSION; see stale.py.
"""

import hashlib
import re
import struct
import unicodedata
from operator import add
from zlib import crc32

from rss2imap.articles.excerpt import NOTICE, is_excerpt
from rss2imap.articles.hash_version import digest_of, with_version
from rss2imap.markup.pictures import picture_source
from rss2imap.markup.scan import attributes_of, visible_text
from rss2imap.model import Fingerprint, Item, as_body
from rss2imap.text import words_of
from rss2imap.urls import file_key, link_key, without_signature

PLAYERS = ("iframe", "video", "audio", "source", "embed")
_SKETCH_SIZE = 32
_SKETCHED_CHARACTERS = 8000
_FEW_CHARACTERS = 60
_SUBSTANTIAL_WORDS = 40
_WEB_ADDRESS = re.compile(r"https?://", re.I)
_HOST = re.compile(r"^(?:https?:)?//[^/]*(?=/.)")


def fingerprint(item: Item) -> Fingerprint:
    body = as_body(item.body.removesuffix(NOTICE) if is_excerpt(item) else item.body)
    text = visible_text(body)
    link = link_key(item.link)
    pictures = _file_keys(
        *map(picture_source, attributes_of(body, "img")),
        *(media.url for media in item.media if media.kind == "image"),
    )
    players = map(picture_source, attributes_of(body, *PLAYERS))
    files = _file_keys(*players, *(media.url for media in item.media if media.kind != "image"))
    # If an item has hardly any text, the addresses that it links to count as its content.
    brief = len(item.title) + len(text) < _FEW_CHARACTERS
    anchors = attributes_of(body, "a") if brief else ()
    targets = [file_key(anchor.get("href", "")).removeprefix(link.partition("/")[0]) for anchor in anchors]
    content = [_without_spaces(item.title), _without_spaces(text), *pictures, *files, *targets]
    unsigned = [*content[:2], *map(without_signature, content[2:])]
    words = words_of(text[:_SKETCHED_CHARACTERS])
    return Fingerprint(
        guid=link if item.guid == item.link and _WEB_ADDRESS.match(item.guid) else guid_key(item.guid),
        link=link,
        hash=with_version(hash_of(*content) if any(content) else hash_of(link)),
        title=item.title,
        published=item.published,
        pictures=crc32("".join(pictures).encode()),
        files=crc32("".join(files).encode()),
        words=max(len(words), text.count(" ")),
        sketch=_sketch(words),
        unsigned_hash=hash_of(*unsigned) if unsigned != content else "",
    )


def guid_key(guid: str) -> str:
    return link_key(guid) if _WEB_ADDRESS.match(guid) else guid


def article_key(feed: str, found: Fingerprint) -> str:
    """The hash's version is left out, so that releases which read an item alike give it the same Message-ID."""
    return hash_of(feed, found.guid, found.link, digest_of(found.hash), str(found.published))[:24]


def hash_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def overlap(first: bytes, second: bytes) -> float:
    """Estimate how much of the shorter of two sketched texts is also in the longer."""
    samples = [struct.unpack(f">{len(sketch) // 4}I", sketch) for sketch in (first, second)]
    ceiling = min((sample[-1] for sample in samples if len(sample) == _SKETCH_SIZE), default=1 << 32)
    ours, theirs = ({value for value in sample if value <= ceiling} for sample in samples)
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 0


def is_copy(later: Fingerprint, original: Fingerprint) -> bool:
    """Return whether `later` is a substantial text that tells a reader of the original nothing new."""
    substantial = _SUBSTANTIAL_WORDS <= later.words <= original.words * 1.3
    return substantial and overlap(later.sketch or b"", original.sketch or b"") >= 0.7


def _file_keys(*addresses: str) -> list[str]:
    """Return sorted keys for the addresses. Hosts are left out, so that the keys survive a site's move."""
    return sorted({file_key(_HOST.sub("", address)) for address in addresses if address})


def _without_spaces(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFC", text)).replace(" ", "")


def _sketch(words: list[bytes]) -> bytes:
    """Return the smallest hashes of the text's word pairs, which are a fair sample of them.

    A very short text is sampled by single words instead.
    """
    hashes = list(map(crc32, map(add, words, words[1:]) if len(words) > 8 else words))
    # Hashes are spread evenly, so enough of them nearly always lie below this, and the others need no sorting.
    ceiling = (2 * _SKETCH_SIZE << 32) // (len(hashes) + 1)
    low = {value for value in hashes if value < ceiling}
    smallest = sorted(low if len(low) >= _SKETCH_SIZE else set(hashes))[:_SKETCH_SIZE]
    return struct.pack(f">{len(smallest)}I", *smallest)
