"""Weighs an edit against the stored version of its article, and says when it may reach the mailbox.

3. A mail is replaced only by one that keeps most of it, so a wrong guess about identity costs only a duplicate.
4. A mail is replaced only for what a reader would notice.
"""

import re
import unicodedata
from collections import Counter
from enum import Enum

from rss2imap.articles.excerpt import is_excerpt
from rss2imap.articles.fingerprint import PLAYERS, overlap
from rss2imap.articles.garbling import as_misread, oddness, readable
from rss2imap.articles.loss import PASSAGE, Content, comparable_words, count_lost, is_much, loses_much
from rss2imap.markup.pictures import picture_source
from rss2imap.markup.scan import attributes_of, visible_text
from rss2imap.model import Article, DeliveredMail, Fingerprint, Item
from rss2imap.text import DAY, HOUR, words_of
from rss2imap.urls import link_key, without_signature

_FEW_WORDS = 8
_WORDS_OF_AN_AGE = 4
_NUMBER_AFTER_A_TITLE = re.compile(r"(?:[(\[（·•|]| [-–—] )[^\d(\[（·•|]{0,15}\d[\d.,]{0,9}[^\d(\[（·•|]{0,20}$")
TIME_TO_LAST = HOUR  # What may be an old copy from a cache is sent only if the feed shows nothing else for this long.
_IMMEDIATE_EDITS = 3
_IMMEDIATE_ADDITIONS = 30
_ADDITION_WORDS = 10
_LONGEST_WAIT = 2 * DAY - HOUR  # The hour leaves cron time to come round within the two days.


class Edit(Enum):
    """The values are what -v prints."""

    UNNOTICEABLE = "nothing that a reader would notice has changed"
    STALE = "a garbled or less complete copy of the one stored"
    MENDS = "it mends garbled text"
    REPLACES = "it replaces the old version"
    DROPS_TEXT = "it lacks much of the old version, so both stay"
    OTHER_ARTICLE = "another text under a known guid or link"


def weigh_edit(stored: Article, stored_fingerprint: Fingerprint, item: Item, found: Fingerprint) -> Edit:
    """The fingerprints stand in for the texts if the stored one has been pruned."""
    old = stored.item
    if is_excerpt(item) and not is_excerpt(old) and (edit := _weigh_excerpt(stored_fingerprint, found)):
        return edit
    if stored.pruned:
        return _weigh_sketches(stored_fingerprint, found)
    if _noticeable_content(old) == _noticeable_content(item):
        return Edit.UNNOTICEABLE
    before, after = content_of_item(old), content_of_item(item)
    if is_garbled_copy(f"{after.title} {after.text}", of=f"{before.title} {before.text}"):
        return Edit.STALE
    if not loses_much(before, after):
        return Edit.REPLACES

    old_words, new_words = comparable_words(before, after)
    lost, length = count_lost(old_words.text, new_words.text), len(old_words.text)
    if lost >= PASSAGE:
        is_other = 2 * (length - lost) < max(length, len(new_words.text))
    else:
        is_other_heading = old_words.title != new_words.title or not old.published or old.published != item.published
        added = count_lost(new_words.all(), old_words.all())
        is_other = is_other_heading and (2 * added > len(new_words.all()) or added >= _FEW_WORDS)
    return Edit.OTHER_ARTICLE if is_other else Edit.DROPS_TEXT


def content_of_item(item: Item) -> Content:
    pictures = set(map(picture_source, attributes_of(item.body, "img"))) - {""}
    thumbnails = sum(media.kind == "image" for media in item.media)
    text = visible_text(item.body)
    return Content(item.title, text, item.link, len(pictures), thumbnails, files=len(item.media) - thumbnails)


def is_garbled_copy(text: str, of: str) -> bool:
    return oddness(text) > oddness(of) and wording(readable(as_misread(of, text))) == wording(readable(text))


def may_be_an_old_copy(stored: Item, stored_words: int, item: Item, words: int) -> bool:
    """A cache can serve the version before. One with an older date that says more is rather a correction."""
    date, stored_date = item.updated or item.published, stored.updated or stored.published
    return bool(date and stored_date and date < stored_date) and words <= stored_words


def differs_in_details(stored: Article, item: Item) -> bool:
    """Whether an entry of a scraped page has changed no more than a counter or its age would, in any language."""

    def title(each: Item) -> str:
        return wording(_NUMBER_AFTER_A_TITLE.sub("", each.title))

    def words(each: Item) -> Counter[bytes]:
        return Counter(words_of(re.sub(r"\d+", " ", visible_text(each.body))))

    old, new = words(stored.item), words(item)
    has_its_text = stored.pruned or max((old - new).total(), (new - old).total()) <= _WORDS_OF_AN_AGE
    return has_its_text and title(stored.item) == title(item)


def edit_due(mail: DeliveredMail, words_gained: int) -> float:
    """Returns the earliest time at which an edit may be sent, or 0 if it need not wait.

    Counters and rotating adverts change for ever without adding text, so later edits wait a day or two.
    `words_gained` is counted from the article's longest earlier version.
    """
    if mail.edits < (_IMMEDIATE_ADDITIONS if words_gained >= _ADDITION_WORDS else _IMMEDIATE_EDITS):
        return 0
    return mail.sent + (DAY if mail.edits == _IMMEDIATE_EDITS else _LONGEST_WAIT)


def _weigh_excerpt(old: Fingerprint, excerpt: Fingerprint) -> Edit | None:
    """An excerpt never takes the place of a whole article. Only one with far more words is weighed like any edit."""
    if old.sketch is None:
        return Edit.STALE
    if excerpt.words > 2 * old.words + PASSAGE:
        return None
    is_unrelated = wording(old.title) != wording(excerpt.title) and overlap(old.sketch, excerpt.sketch or b"") < 0.1
    return Edit.OTHER_ARTICLE if is_unrelated and excerpt.words >= PASSAGE else Edit.STALE


def _noticeable_content(item: Item) -> tuple[object, ...]:
    return wording(item.title), wording(visible_text(item.body)), noticeable_files(item)


def noticeable_files(item: Item) -> set[str]:
    text = visible_text(item.body)
    players = map(picture_source, attributes_of(item.body, *PLAYERS))
    files = {*players, *(media.url for media in item.media if media.kind != "image")}
    if len(words_of(text)) < _FEW_WORDS:
        # With hardly any text, as in a comic or a link post, what the body shows or points to is the content.
        files |= set(map(picture_source, attributes_of(item.body, "img")))
        files |= {anchor.get("href", "") for anchor in attributes_of(item.body, "a")}
        files |= {media.url for media in item.media if media.enclosed and not text}
    # The host is left out, since the same file is often served from several.
    return {without_signature(link_key(address)).partition("/")[2] for address in files if address}


def wording(text: str) -> str:
    """Returns the text without letter case, spaces and punctuation. Signs that belong to a number stay."""

    def without_punctuation(run: re.Match[str]) -> str:
        return "".join(each for each in run[0] if each in "%#" or unicodedata.category(each)[0] not in "PZ")

    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-")
    return re.sub(r"(?:(?!(?<=\d)[.,:/-]\d|(?<!\w)-\d)[\W_])+", without_punctuation, text)


def _weigh_sketches(old: Fingerprint, new: Fingerprint) -> Edit:
    """This is an estimate. Delivery looks at the mail itself before it lets an edit replace it."""
    if old.sketch is None:
        return Edit.REPLACES
    if _has_the_same_words(old, new):
        return Edit.UNNOTICEABLE
    kept = round(min(old.words, new.words) * overlap(old.sketch, new.sketch or b""))
    lost = old.words - kept
    is_retitled = set(words_of(old.title)).isdisjoint(words_of(new.title)) and old.title.isascii() and bool(old.title)
    if (lost >= PASSAGE or is_retitled) and 2 * kept < max(old.words, new.words, 1):
        return Edit.OTHER_ARTICLE
    return Edit.DROPS_TEXT if lost >= PASSAGE and is_much(lost, old.words) else Edit.REPLACES


def _has_the_same_words(old: Fingerprint, new: Fingerprint) -> bool:
    """Only a thumbnail has changed. A sketch is a mere sample, so without that it could hide a corrected word."""
    same_text = (old.sketch, old.words, wording(old.title)) == (new.sketch, new.words, wording(new.title))
    return same_text and old.words >= _FEW_WORDS and old.files == new.files and old.pictures != new.pictures
