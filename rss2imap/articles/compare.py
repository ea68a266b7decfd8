"""How an item compares with one stored version of an article. identity.py draws the conclusions."""

import re
from collections.abc import Container
from typing import NamedTuple

from rss2imap.articles.fingerprint import overlap
from rss2imap.articles.hash_version import digest_of
from rss2imap.model import Fingerprint
from rss2imap.text import HOUR, MINUTE, words_of
from rss2imap.urls import without_signature

LONG = 20  # words; a text this long is not written twice by chance
_SENTENCE = 8  # words
REVISION_TIME = 20 * HOUR  # News is revised for hours, and a series comes daily at the most.
_VERSION = re.compile(r"\bv?\d+(?:\.\d+){2,}|\bv\d+(?:\.\d+)*|#\d+", re.I)


class Comparison(NamedTuple):
    """A value that either side lacks is neither the same nor changed."""

    same_content: bool
    same_guid: bool  # A key that different items of the document share is never the same.
    same_link: bool
    same_slug: bool  # the last part of the links' paths is the same, and made of words
    guid_changed: bool
    link_changed: bool
    other_host: bool
    has_guid: bool
    old_date: int | None
    is_later: bool
    same_date: bool
    same_exact_time: bool  # the same date, and not a round one that all of a day's posts may have
    date_changed: bool
    days_apart: bool
    same_title: bool
    title_overlap: float  # the share of the two titles' words that both have
    renumbered: bool  # the titles differ in nothing but numbers
    other_version: bool  # the titles name different releases or builds
    text_overlap: float  # the share of the shorter text that the other has too
    has_sentence: bool  # both have at least that much text
    is_long: bool
    other_pictures: bool
    other_files: bool

    @property
    def a_key_changed(self) -> bool:
        return self.guid_changed or self.link_changed

    @property
    def in_place(self) -> bool:
        return not self.a_key_changed and not self.date_changed

    @property
    def has_similar_text(self) -> bool:
        return self.has_sentence and self.text_overlap >= 0.5

    @property
    def has_nearly_the_same_text(self) -> bool:
        return self.is_long and self.text_overlap >= 0.9

    @property
    def has_similar_title(self) -> bool:
        return self.title_overlap >= 0.5 and not self.renumbered


def compare(new: Fingerprint, old: Fingerprint, shared: Container[str]) -> Comparison:
    seconds_apart = abs(new.published - old.published) if new.published and old.published else 0
    # With a new date, what looks like a new signature may well be what names the next episode.
    same_digest = digest_of(new.hash) == digest_of(old.hash)
    same_content = same_digest or (content_of(new) == content_of(old) and not seconds_apart)
    words = max(new.words, old.words) if same_content else min(new.words, old.words)
    # The same goes for a key, whose signature is overlooked only if nothing else has changed.
    unsigned = without_signature if same_content and not seconds_apart else str
    same_guid = bool(new.guid) and new.guid not in shared and unsigned(new.guid) == unsigned(old.guid)
    same_link = bool(new.link) and new.link not in shared and unsigned(new.link) == unsigned(old.link)
    new_title, old_title = set(words_of(new.title)), set(words_of(old.title))
    same_date = new.published is not None and new.published == old.published
    return Comparison(
        same_content=same_content,
        same_guid=same_guid,
        same_link=same_link,
        same_slug="-" in _slug(new.link) and _slug(new.link) == _slug(old.link),
        guid_changed=not same_guid and _changed(new.guid, old.guid),
        link_changed=not same_link and _changed(new.link, old.link),
        other_host=_changed(host_of_key(new.link), host_of_key(old.link)),
        has_guid=bool(new.guid) and new.guid not in shared,
        old_date=old.published,
        is_later=seconds_apart > 0 and (new.published or 0) > (old.published or 0),
        same_date=same_date,
        same_exact_time=same_date and bool((new.published or 0) % (15 * MINUTE)),
        date_changed=seconds_apart > 0,
        days_apart=seconds_apart >= REVISION_TIME,
        same_title=bool(new_title) and words_of(new.title) == words_of(old.title),
        title_overlap=len(new_title & old_title) / max(1, len(new_title | old_title)),
        renumbered=_is_renumbered(new.title, old.title),
        other_version=_changed(_VERSION.findall(new.title), _VERSION.findall(old.title)),
        text_overlap=1 if same_content else _text_overlap(new, old),
        has_sentence=words >= _SENTENCE,
        is_long=words >= LONG,
        other_pictures=not same_content and _changed(new.pictures, old.pictures),
        other_files=not same_content and _changed(new.files, old.files),
    )


def content_of(found: Fingerprint) -> str:
    """Returns a hash that is equal for equal content, however its addresses are signed."""
    return found.unsigned_hash or digest_of(found.hash)


def host_of_key(link: str) -> str:
    return link.partition("/")[0].partition("?")[0]


def _slug(link: str) -> str:
    return link.partition("/")[2].rpartition("/")[2]


def _changed(new: object, old: object) -> bool:
    return bool(new and old and new != old)


def _is_renumbered(new: str, old: str) -> bool:
    """Returns whether the titles are like "Week 41" and "Week 42"."""
    new, old = new.casefold(), old.casefold()
    return new != old and re.sub(r"\d+", "0", new) == re.sub(r"\d+", "0", old)


def _text_overlap(new: Fingerprint, old: Fingerprint) -> float:
    if new.sketch is None or old.sketch is None:
        return 0.5  # Only a mail's headers are left of one side, so its text is neither alike nor unlike.
    return 1 if new.sketch == old.sketch else overlap(new.sketch, old.sketch)
