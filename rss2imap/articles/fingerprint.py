"""What identity is decided from. All of it is stored, so a change here needs a migration."""

import hashlib
import re
import struct
import unicodedata
from itertools import pairwise
from zlib import crc32

from rss2imap.articles.links import file_key, link_key
from rss2imap.articles.markup import picture_source, tags_named, visible_text, words_of
from rss2imap.model import Fingerprint, Item

_SKETCH_SIZE = 32
_SKETCHED_CHARACTERS = 1500
_FEW_CHARACTERS = 60
_SUBSTANTIAL = 40  # words


def fingerprint(item: Item) -> Fingerprint:
    text = visible_text(item.body)
    link = link_key(item.link)
    site = link.partition("/")[0]

    def relative(address: str) -> str:  # so that a site can move and take its pictures along
        return file_key(address).removeprefix(site)

    sources = map(picture_source, tags_named("img|iframe|video|audio|source|embed", item.body))
    files = sorted({relative(address) for address in (*sources, *(media.url for media in item.media)) if address})
    # With hardly any text, what it points to is the content.
    brief = len(item.title) + len(text) < _FEW_CHARACTERS
    targets = [relative(anchor.get("href", "")) for anchor in tags_named("a", item.body)] if brief else []
    content = [_squeezed(item.title), _squeezed(text), *files, *targets]
    opening = words_of(text[:_SKETCHED_CHARACTERS])
    return Fingerprint(
        guid=guid_key(item.guid),
        link=link,
        hash=digest(*content) if any(content) else digest(link),
        title=item.title,
        published=item.published,
        media=crc32("\n".join(files).encode()) if files else 0,
        words=max(len(opening), text.count(" ")),
        sketch=_sketch(opening),
    )


def guid_key(guid: str) -> str:
    return link_key(guid) if re.match(r"https?://", guid, re.I) else guid


def article_key(feed: str, found: Fingerprint) -> str:
    return digest(feed, found.guid, found.link, found.hash, str(found.published))[:24]


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def overlap(first: bytes, second: bytes) -> float:
    """Estimates how much of the shorter of two sketched texts is also in the longer."""
    samples = [struct.unpack(f">{len(sketch) // 4}I", sketch) for sketch in (first, second)]
    ceiling = min((sample[-1] for sample in samples if len(sample) == _SKETCH_SIZE), default=1 << 32)
    ours, theirs = ({value for value in sample if value <= ceiling} for sample in samples)
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 0


def is_copy(later: Fingerprint, original: Fingerprint) -> bool:
    """Whether a substantial text tells the reader of the original nothing new."""
    substantial = _SUBSTANTIAL <= later.words <= original.words * 1.3
    return substantial and overlap(later.sketch or b"", original.sketch or b"") >= 0.7


def _squeezed(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFC", text)).replace(" ", "")


def _sketch(words: list[str]) -> bytes:
    """The smallest hashes of the word pairs, which are a fair sample of them."""
    pairs = map(" ".join, pairwise(words)) if len(words) > 8 else words
    smallest = sorted(set(map(crc32, map(str.encode, pairs))))[:_SKETCH_SIZE]
    return struct.pack(f">{len(smallest)}I", *smallest)
