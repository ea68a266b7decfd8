"""Splits a long digest into several mails. Gmail hides whatever a mail has beyond about 100 kB."""

import binascii
import html
from collections.abc import Iterator

from rss2imap.model import Notification, Source, StorySummary

MAX_BYTES = 100_000
# These are upper bounds for what the layout adds, in bytes.
_FRAME = 9000
_STORY = 260
_LINK = 90
_KEY_IN_HEADER = 27


def in_parts(digest: Notification) -> list[Notification]:
    parts: list[list[StorySummary]] = [[]]
    room = MAX_BYTES - _FRAME - _size(digest.text)
    used = 0
    for story in (piece for whole in digest.stories for piece in _pieces(whole, room)):
        size = _story_size(story)
        if parts[-1] and used + size > room:
            parts.append([])
            used = 0
        parts[-1].append(story)
        used += size
    if len(parts) == 1:
        return [digest]
    return [
        digest._replace(
            key=f"{digest.key}-{number}",
            title=f"{digest.title} ({number}/{len(parts)})",
            text=digest.text if number == 1 else "",
            stories=tuple(stories),
            contents=" · ".join(filter(None, (digest.contents, f"part {number} of {len(parts)}"))),
        )
        for number, stories in enumerate(parts, 1)
    ]


def _pieces(story: StorySummary, room: int) -> Iterator[StorySummary]:
    """Even one story can have too many sources for a mail. Its further pieces go by their first source."""
    if len(story.sources) == 1 or _story_size(story) <= room:
        yield story
        return
    half = len(story.sources) // 2
    yield from _pieces(story._replace(sources=story.sources[:half]), room)
    rest = story.sources[half:]
    yield from _pieces(story._replace(headline=rest[0].title, sources=rest, summary="", pictures=()), room)


def _story_size(story: StorySummary) -> int:
    pictures = sum(
        _LINK + _size(each.url, each.caption, story.sources[0].link * each.is_whole) for each in story.pictures
    )
    # With several sources, the first is linked both in the headline and in their list.
    lead = _source_size(story.sources[0]) if len(story.sources) > 1 else 0
    return _STORY + _size(story.section, story.summary) + pictures + lead + sum(map(_source_size, story.sources))


def _source_size(source: Source) -> int:
    links = [
        link for link in (source.link, source.comments, source.external, source.episode and source.episode.url) if link
    ]
    return _KEY_IN_HEADER + _LINK * len(links) + _size(source.publisher, source.title, *links)


def _size(*texts: str) -> int:
    """Each text stands in both the HTML and the plain part, as quoted-printable with its line breaks."""
    return int(2.1 * len(binascii.b2a_qp(html.escape("".join(texts)).encode(errors="replace"))))
