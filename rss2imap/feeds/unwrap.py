"""Takes a feed out of a gzip file or a web page."""

import html
import io
import re
import zlib
from typing import IO

from turbohtml import TokenType, tokenize

from rss2imap.errors import Error
from rss2imap.feeds.limits import GZIP, MAX_BYTES

_MAX_LAYERS = 3
_PAGE_START = 1 << 18  # A feed that starts later than this is not what the page is for.
_PAGE = re.compile(rb"(?:<\?xml[^>]*>)?\s*(?:<!doctype[^>]*>\s*)?<(?:html|head|body)\b", re.I)
_FEED = re.compile(
    rb"<rss\b[^<>]*>\s*<channel\b|<(?:[\w.-]+:)?(?:feed|rdf)\s[^<>]*?(?:w3\.org/2005/Atom|purl\.org/(?:atom|rss)/)",
    re.I,
)
_ESCAPED_FEED = re.compile(rb"<pre\b[^<>]*>\s*(?=&lt;(?:\?xml|rss|feed|rdf)\b|\{)", re.I)
_QUOTING = frozenset(("pre", "code", "textarea", "xmp"))
_UNSHOWN = frozenset(("title", "script", "style", "template"))


def without_gzip(body: IO[bytes]) -> IO[bytes]:
    """Unpack a .gz file, or an answer that was compressed more often than its headers say."""
    for _ in range(_MAX_LAYERS):
        is_packed = body.read(len(GZIP)) == GZIP
        body.seek(0)
        if not is_packed:
            break
        body = _unpacked(body)
    return body


def without_page(data: bytes) -> bytes:
    """Return the feed that a site's template or a browser has put into a page, or else `data` as it is."""
    if not _PAGE.match(data):
        return data
    if feed := _FEED.search(data, 0, _PAGE_START):
        before = _PageSoFar(data[: feed.start()])
        is_an_example = before.has_text and before.open & _QUOTING
        if not is_an_example and not before.open & _UNSHOWN:
            return data[feed.start() :]
    elif (pre := _ESCAPED_FEED.search(data, 0, _PAGE_START)) and not _PageSoFar(data[: pre.start()]).has_text:
        escaped = data[pre.end() :].partition(b"</pre>")[0]
        return html.unescape(escaped.decode()).encode()
    return data


def _unpacked(packed: IO[bytes]) -> IO[bytes]:
    """What a file holds before it is cut off is kept, so that its whole items can be read."""
    unpacked, stream = io.BytesIO(), zlib.decompressobj(wbits=31)
    while block := stream.unused_data or packed.read(1 << 12):  # A block this small grows to 4 MiB at the most.
        if stream.eof:
            if not GZIP.startswith(block[: len(GZIP)]):
                break
            stream = zlib.decompressobj(wbits=31)  # A file can hold several parts, one after another.
        try:
            unpacked.write(stream.decompress(block))
        except zlib.error:
            raise Error("its gzip compression is damaged") from None
        if unpacked.tell() > MAX_BYTES:
            raise Error(f"too large: the limit is {MAX_BYTES >> 20} MiB")
    unpacked.seek(0)
    return unpacked


class _PageSoFar:
    """What the start of a page has shown, and which elements it leaves open."""

    def __init__(self, start: bytes) -> None:
        self.open: set[str] = set()
        self.has_text = False
        for token in tokenize(start.decode()):
            if token.type is TokenType.START_TAG and not token.self_closing:
                self.open.add(str(token.tag))
            elif token.type is TokenType.END_TAG:
                self.open.discard(str(token.tag))
            elif token.type is TokenType.TEXT and str(token.data).strip() and not self.open & _UNSHOWN:
                self.has_text = True
