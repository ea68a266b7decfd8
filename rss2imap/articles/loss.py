"""Measures what a reader would lose if one version of an article took the place of another."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from rss2imap.articles.garbling import as_misread, readable
from rss2imap.text import words_of

PASSAGE = 40  # words
_PLACEHOLDER = 4  # words; a text such as "More to follow" is meant to give way to a longer one
_ONE_SENTENCE = 12  # words
_WORDS_OF_A_SLUG = 3
_STEM = 4  # letters
_FIRST_IDEOGRAPH = "\u2e80"
_REMOVAL = re.compile(r"[\[(] ?(?:removed|deleted)\b|\b(?:was|has been) (?:removed|deleted)\b", re.I)


class Content(NamedTuple):
    """What an item or a mail gives its reader."""

    title: str
    text: str
    link: str = ""
    pictures: int = 0  # those in the text
    thumbnails: int = 0  # those that the feed lists beside it
    files: int = 0  # recordings and other enclosures


class Words(NamedTuple):
    title: list[bytes]
    text: list[bytes]

    def all(self) -> list[bytes]:
        return self.title + self.text


def loses_much(old: Content, new: Content, accepts_rewording: bool = True) -> bool:
    """News sites reword their teasers all day. With `accepts_rewording`, that loses nothing if the subject stays."""
    if _loses_media(old, new):
        return True
    before, after = comparable_words(old, new)
    if _REMOVAL.search(new.text) and not _REMOVAL.search(old.text) and len(after.text) < len(before.text) < PASSAGE:
        return True  # A forum's standard footer can be most of a short post's words.
    if _keeps_most_words(before, after):
        return False
    return not (accepts_rewording and old.link and _is_reworded_teaser(before, after, old.link))


def comparable_words(old: Content, new: Content) -> tuple[Words, Words]:
    """A word that the old version garbles and the new one has right comes out as the same word."""
    wrong = f"{old.title} {old.text}"
    return _words(old.title, old.text), _words(as_misread(new.title, wrong), as_misread(new.text, wrong))


def _words(title: str, text: str) -> Words:
    """A text that only repeats its title is none."""
    words = Words(words_of(readable(title)), words_of(readable(text)))
    return Words(words.title, []) if words.text == words.title else words


def count_lost(old: list[bytes], new: list[bytes]) -> int:
    """Counts the old words that the new text lacks."""
    missing = (Counter(old) - Counter(new)).total()
    if len(old) < PASSAGE and len(new) < 2 * PASSAGE:
        return missing
    # Common words turn up anywhere in a longer text, so there a word needs its neighbour.
    new_pairs = set(pairwise(new))
    kept = {place + step for place, pair in enumerate(pairwise(old)) if pair in new_pairs for step in (0, 1)}
    return max(len(old) - len(kept), missing) if len(old) > 1 else missing


def is_much(lost: int, length: int) -> bool:
    """A short text may lose up to half of its words, and a long one a quarter."""
    return 2 * lost > length or (lost >= PASSAGE and 4 * lost > length)


def _loses_media(old: Content, new: Content) -> bool:
    """Addresses change too often to be compared. Beside a text, thumbnails and a lone picture come and go."""
    pictures = old.pictures if old.text else old.pictures + old.thumbnails
    loses_pictures = 2 * (new.pictures + new.thumbnails) < pictures and (pictures > 1 or not old.text)
    return loses_pictures or 2 * new.files < old.files


def _keeps_most_words(old: Words, new: Words) -> bool:
    """The text is weighed alone too, or a long title that stays would hide that a short post is gone."""
    lost = count_lost(old.text, new.all())
    lost_of_title = count_lost(old.title, new.all())
    if len(old.text) <= _PLACEHOLDER < len(new.text) - len(old.text):
        return not is_much(lost_of_title, len(old.title))
    return not is_much(lost, len(old.text)) and 2 * (lost + lost_of_title) <= len(old.all())


def _is_reworded_teaser(old: Words, new: Words, link: str) -> bool:
    """A teaser only points to its article, so other words on the same subject serve as well."""
    lost = count_lost(old.text, new.all())
    if lost >= PASSAGE or 3 * count_lost(new.text, old.text) < lost:
        return False
    title, text, known = _stems(old.title), _stems(old.text), _stems(new.all())
    named = _subject_in(link)
    # A text that has nothing to do with the story is a notice of its removal, or a paywall.
    if old.title == new.title and text and not _stems(new.text) & (named | title | text):
        return False
    if len(named & (title | text)) + len(named & known) >= 3 and named & known and named & (title | text):
        return True
    if text and 2 * len(text & known) >= len(text) > _PLACEHOLDER:
        return True
    if old.title == new.title:
        # Every part of a series has its title, so only the text can tell.
        return 4 * len(text & known) >= len(text) > 0
    has_its_subject = 3 * len(title & known) >= len(title) and len(title & known) >= 2
    # Titles that differ in one word over texts with nothing in common are a form that is filled in anew.
    is_a_form = bool(text) and count_lost(old.title, new.title) <= 1
    return has_its_subject and (bool(text & known) or (len(old.text) <= _ONE_SENTENCE and not is_a_form))


def _subject_in(link: str) -> set[str]:
    """Returns the stems in the address of one story. A page such as /flood-warnings shows many in turn."""
    path = unquote(link.partition("//")[2].partition("/")[2].partition("?")[0])
    longest = max(len(words_of(part)) for part in path.split("/"))
    is_one_story = longest > _WORDS_OF_A_SLUG or re.search(r"\d{4}", path)
    return _stems(words_of(path)) if is_one_story else set()


def _stems(words: list[bytes]) -> set[str]:
    """Short words are left out, since in most languages they say nothing of the subject."""
    return {word[:_STEM] for word in map(bytes.decode, words) if len(word) >= _STEM or word >= _FIRST_IDEOGRAPH}
