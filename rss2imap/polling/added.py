"""Hands the document that `add` downloaded to the feed's first poll. Some sites allow one whole fetch a day.

The copy is a file beside the database and not a row in it, so `add` needs no lock.
"""

import glob
import hashlib
import io
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from rss2imap.config.settings import Feed
from rss2imap.masking import without_login
from rss2imap.model import FeedState
from rss2imap.net.client import Response
from rss2imap.text import DAY

_KEPT_FOR = 7 * DAY
_KEPT_HEADERS = ("Content-Type", "ETag", "Last-Modified", "Cache-Control", "Expires", "Age", "Date")


class Copy(NamedTuple):
    fetched: float
    url: str
    headers: Mapping[str, str]
    is_private: bool
    body: bytes

    def as_response(self) -> Response:
        return Response(200, self.headers, io.BytesIO(self.body), self.url, is_private=self.is_private)


def keep(database: str, url: str, response: Response, secrets: Iterable[str], now: float) -> None:
    """The copy only saves a request, so a failure to write it is ignored."""
    headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
    summary = {
        "fetched": now,
        "url": response.url.partition("?")[0],
        "headers": headers,
        "is_private": response.is_private,
    }
    content = json.dumps(summary).encode() + b"\n" + response.read()
    # A private feed often repeats its token in a link to itself.
    if any(secret and secret.encode() in content for secret in secrets):
        return
    with suppress(OSError):
        os.makedirs(os.path.dirname(database), 0o700, exist_ok=True)
        descriptor, unfinished = tempfile.mkstemp(prefix=_prefix(database), dir=os.path.dirname(database))
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(unfinished, _path(database, url))


def copy_for(database: str, feed: Feed, state: FeedState) -> Copy | None:
    # The copy was fetched without the options that can make a site answer with another document.
    if feed.http.user or feed.http.password or feed.http.headers:
        return None
    try:
        with open(_path(database, feed.url), "rb") as file:
            copy = Copy(**json.loads(file.readline()), body=file.read())
    except (OSError, ValueError, TypeError):
        return None
    return copy if state.succeeded is None or state.succeeded < copy.fetched else None


def discard(database: str, urls: Iterable[str], now: float) -> None:
    """Removes the copies for these addresses, and those that no poll has come for."""
    if not (paths := glob.glob(glob.escape(_prefix(database)) + "*")):
        return
    used = {_path(database, url) for url in urls}
    for path in paths:
        with suppress(OSError):
            if path in used or os.path.getmtime(path) < now - _KEPT_FOR:
                os.remove(path)


def _prefix(database: str) -> str:
    return f"{database}.added-"


def _path(database: str, url: str) -> str:
    return _prefix(database) + hashlib.sha256(without_login(url).encode()).hexdigest()[:16]
