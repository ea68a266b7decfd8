"""Turns bytes in any encoding into UTF-8."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import webencodings
from chardetng_py import EncodingDetector
from w3lib.encoding import html_to_unicode

from rss2imap.urls import host_of


def decode(body: bytes, content_type: str = "", url: str = "") -> str:
    return html_to_unicode(content_type, body, url=url)[1]


def as_utf8(body: IO[bytes], url: str = "") -> bytes:
    """Convert the body as Firefox converts a page that has no label. Labels are ignored, since many are wrong.

    The country in `url` helps the detector to tell similar encodings apart.
    """
    country = re.search(r"\.([a-z]{2})$", host_of(url))
    detector = EncodingDetector()
    for block in _blocks(body):
        detector.feed(block, last=False)  # A document may be cut off in the middle of a character.
    name = detector.guess(tld=country[1].encode() if country else None, allow_utf8=True)
    # The detector gives this one encoding its Python name, and all others their name on the web.
    text, _ = webencodings.iter_decode(_blocks(body), name.replace("cp874", "windows-874"), errors="replace")
    utf8 = io.BytesIO()
    utf8.writelines(map(str.encode, text))
    return utf8.getvalue()


def _blocks(body: IO[bytes]) -> Iterator[bytes]:
    """Read the body from its start. Python may need four bytes a character, so it is never held as one string."""
    body.seek(0)
    return iter(partial(body.read, 1 << 16), b"")
