"""Fetches the pictures and enclosures that a mail carries. Whatever fails or is too large stays a link."""

import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rss2imap.config.settings import Feed
from rss2imap.errors import Error
from rss2imap.mail.compose import Download, file_name_in, picture_id
from rss2imap.mail.readback import MailFile
from rss2imap.mail.render import Downloads
from rss2imap.net import client, pacing

MAX_PICTURES = 50
MAX_ATTACHMENTS = 10
MAX_PICTURE_BYTES = 5 << 20
MAX_MAIL_BYTES = 18 << 20  # in base64, just under the 25 MB that many servers take
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavif",
}


class WantedFile(NamedTuple):
    url: str
    is_picture: bool
    feed: Feed


def wanted_files(pictures: Sequence[str], enclosures: Sequence[str], feed: Feed) -> list[WantedFile]:
    files = [WantedFile(url, False, feed) for url in enclosures if url not in pictures]
    return [WantedFile(url, True, feed) for url in pictures[:MAX_PICTURES]] + files[:MAX_ATTACHMENTS]


def download(wanted: WantedFile) -> Download | None:
    if not wanted.is_picture:
        return _get(wanted.url, wanted.feed, MAX_MAIL_BYTES, "*/*")
    if not (picture := _get(wanted.url, wanted.feed, MAX_PICTURE_BYTES, "image/png, image/jpeg, image/*;q=0.8")):
        return None
    # Servers mislabel pictures, and send error pages with status 200.
    start = picture.content.read(16)
    kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start, re.S)), None)
    return picture._replace(content_type=kind) if kind else None


def with_old_files(
    results: Iterable[tuple[WantedFile, Download | None]], old_files: Sequence[MailFile]
) -> list[tuple[WantedFile, Download | None]]:
    """Fills in what could not be fetched from the files of the article's earlier mail."""

    def old_file(wanted: WantedFile) -> Download | None:
        if wanted.is_picture:
            found = [file for file in old_files if picture_id(wanted.url) in file.content_id]
        else:
            # An attachment is named after the end of its path, with underscores for whatever is not safe.
            name = _letters(file_name_in(wanted.url))
            found = [file for file in old_files if not file.content_id and name.endswith(_letters(file.name) or "?")]
        return found[0].as_download() if len(found) == 1 else None

    return [(wanted, result or old_file(wanted)) for wanted, result in results]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def that_fit(results: Iterable[tuple[WantedFile, Download | None]]) -> Downloads:
    """Returns as many of the files as one mail can carry."""
    pictures: dict[str, Download] = {}
    attachments: dict[str, Download] = {}
    room = MAX_MAIL_BYTES
    for wanted, result in results:
        if result and result.size <= room:
            (pictures if wanted.is_picture else attachments)[wanted.url] = result
            room -= result.size
    return Downloads(pictures, attachments)


def _get(url: str, feed: Feed, limit: int, accept: str) -> Download | None:
    pacing.wait_for_turn(url, feed.http.site_delay)
    try:
        response = client.get(url, feed.http, feed.url, limit, {"Accept": accept})
    except Error:
        return None
    # Text and containers would be opened by the mail client as part of the mail.
    kind = re.match(r"(?:image|audio|video|application)/[\w.+-]{1,80}", response.headers.get("Content-Type", ""), re.A)
    size = response.body.seek(0, io.SEEK_END)
    response.body.seek(0)
    usable = response.status == 200 and size
    return Download(kind[0].lower() if kind else "application/octet-stream", response.body, size) if usable else None
