"""Decides whether each item of a feed is new, known or an edit.

Publishers change and reuse guids, links, dates and text, so no one of them decides. The rules below are tried
from the surest down, each over the whole document, and a stored article can be claimed by only one item.
Whatever no rule claims is new: a duplicate is better than a lost article.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rss2imap.articles.fingerprint import overlap
from rss2imap.articles.markup import words_of
from rss2imap.model import Fingerprint, Known, Verdict

_LONG = 20  # words; a text this long is not written twice by chance
_MANY = 3  # items that change their keys together show that the feed changed, not that they are new


class Likeness(NamedTuple):
    """How an item compares with one stored version of an article. A missing value is neither same nor changed."""

    guid: bool  # the same, and not shared by different articles
    link: bool
    moved: bool  # its guid or its link changed
    date: bool
    redated: bool
    long: bool
    title: bool
    close_title: bool
    text: float  # the share of the shorter text that the other has too
    other_media: bool


Rule = tuple[str, Callable[[Likeness], bool]]

UNCHANGED: Rule = ("nothing changed", lambda a: _in_place(a))
SAME_CONTENT: Sequence[Rule] = (
    ("same content and guid", lambda a: a.guid),
    ("same content and date", lambda a: a.date),
    # A status page says "All is well" at one link again and again, each time with a new guid and date.
    ("same content and link", lambda a: a.link and (a.long or not (a.moved and a.redated))),
    ("only the date changed", lambda a: a.long and not a.moved),
)
EDITED: Sequence[Rule] = (
    ("same guid, similar title and text", lambda a: a.guid and not a.moved and a.close_title and a.text >= 0.4),
    ("same guid and title", lambda a: a.guid and a.title and not a.redated and (a.date or not a.moved)),
    ("same guid and date, similar title", lambda a: a.guid and a.date and a.close_title),
    ("same guid, similar text", lambda a: a.guid and _same_text(a)),
    ("same link, title and date", lambda a: a.link and a.title and a.date),
    ("same link and title, similar text", lambda a: a.link and a.title and a.text >= 0.5 and (a.long or not a.moved)),
    ("same link, similar text", lambda a: a.link and _same_text(a)),
    ("same title and date, similar text", lambda a: a.title and a.date and a.text >= 0.7 and (a.long or not a.moved)),
    ("nearly the same text", lambda a: a.long and a.text >= 0.9 and _in_place(a) and (a.title or a.date)),
)


def _in_place(a: Likeness) -> bool:
    return not a.moved and not a.redated


def _same_text(a: Likeness) -> bool:
    if a.long:
        return a.text >= 0.9 if a.redated else a.text >= 0.5
    return a.text >= 0.5 and a.date and not a.moved


def _could_be_edit(a: Likeness) -> bool:
    """Another picture or enclosure makes another post, unless everything else insists that it is the same."""
    if not a.other_media:
        return True
    return a.guid and a.long and not a.moved if a.redated else a.guid or (a.link and not a.moved)


def identify(items: Sequence[Fingerprint], stored: Sequence[Known], home: str = "") -> list[Verdict]:
    """One verdict for each item of a document. `stored` is newest first; `home` is the link key of the feed's site."""
    own = [known for known in stored if known.same_feed]
    shared = {home} | _shared((item, item.hash) for item in items) | _shared((k.fingerprint, k.article) for k in own)
    verdicts = _repeats(items, shared)
    claimed: set[int] = set()

    def pairs(candidates: Iterable[Known], *fields: str) -> list[tuple[int, Known, Likeness]]:
        """Each undecided item with each unclaimed candidate that equals it in one of the fields."""
        index = defaultdict(list)
        for known in candidates:
            for field in fields:
                if known.article not in claimed and (value := getattr(known.fingerprint, field)):
                    index[field, value].append(known)
        return [
            (position, known, _compare(item, known.fingerprint, shared))
            for position, item in enumerate(items)
            if position not in verdicts
            for known in dict.fromkeys(k for field in fields for k in index.get((field, getattr(item, field)), ()))
        ]

    def settle(found: list[tuple[int, Known, Likeness]], rules: Iterable[Rule], edited: bool = False) -> None:
        for reason, holds in rules:
            for position, known, likeness in found:
                if position not in verdicts and known.article not in claimed and holds(likeness):
                    verdicts[position] = Verdict(
                        "edited" if edited else "known", reason, known.article, known.same_feed
                    )
                    claimed.add(known.article)

    same_content = pairs(own, "hash")
    settle(same_content, [UNCHANGED])
    steady = bool(claimed)
    settle(same_content, SAME_CONTENT)
    if not steady:
        rest = pairs(own, "hash")
        many = len({items[position].hash for position, _, _ in rest}) >= _MANY
        settle(rest, [("same content, and the whole feed changed", lambda a: many or a.long or not a.moved)])

    elsewhere = pairs((known for known in stored if not known.same_feed), "hash")
    same_link = [pair for pair in elsewhere if items[pair[0]].link and items[pair[0]].link == pair[1].fingerprint.link]
    settle(same_link, [("same link and content in another feed", lambda a: a.link or not a.redated)])

    similar = pairs(own, "guid", "link", "title", "published")
    settle([pair for pair in similar if _could_be_edit(pair[2])], EDITED, edited=True)

    used = {key for known in own for key in (known.fingerprint.guid, known.fingerprint.link) if key}
    reasons = {True: "another article under a known guid or link", False: "not seen before"}
    return [
        verdicts.get(position) or Verdict("new", reasons[item.guid in used or item.link in used])
        for position, item in enumerate(items)
    ]


def _shared(owned: Iterable[tuple[Fingerprint, object]]) -> set[str]:
    """The guids and links that more than one owner has, and that therefore identify nothing."""
    owners: dict[tuple[int, str], object] = {}
    return {
        key
        for found, owner in owned
        for slot, key in enumerate((found.guid, found.link))
        if owners.setdefault((slot, key), owner) != owner
    }


def _repeats(items: Sequence[Fingerprint], shared: set[str]) -> dict[int, Verdict]:
    """Items that the document lists more than once. The same words under another date and guid are another event."""
    seen: set[tuple[object, ...]] = set()
    repeats = {}
    for position, item in enumerate(items):
        marks: set[tuple[object, ...]] = {(item.hash, item.guid, item.link, item.published)}
        if (key := item.guid or item.link) and key not in shared:
            marks.add((item.hash, key))
        if item.link and item.link not in shared:
            marks.add((item.hash, item.link, "long" if item.words >= _LONG else item.published or item.guid))
        if marks & seen:
            repeats[position] = Verdict("repeated", "listed twice in the feed")
        seen |= marks
    return repeats


def _compare(new: Fingerprint, old: Fingerprint, shared: set[str]) -> Likeness:
    def changed(field: str) -> bool:
        return bool(getattr(new, field) and getattr(old, field) and getattr(new, field) != getattr(old, field))

    same_hash = new.hash == old.hash
    title = bool(new.title) and new.title.casefold() == old.title.casefold()
    if same_hash or new.sketch == old.sketch == b"":
        text = 1.0
    elif new.sketch is None or old.sketch is None:  # only a mail's headers are left to go by
        text = 0.5 * title
    else:
        text = overlap(new.sketch, old.sketch)
    return Likeness(
        guid=bool(new.guid) and new.guid == old.guid and new.guid not in shared,
        link=bool(new.link) and new.link == old.link and new.link not in shared,
        moved=changed("guid") or changed("link"),
        date=new.published is not None and new.published == old.published,
        redated=changed("published"),
        long=(max if same_hash else min)(new.words, old.words) >= _LONG,
        title=title,
        close_title=title or _close(new.title, old.title),
        text=text,
        other_media=changed("media"),
    )


def _close(first: str, second: str) -> bool:
    """Half of the words agree, and all the numbers: "Week 41" and "Week 42" are different titles."""
    ours, theirs = set(words_of(first)), set(words_of(second))
    return 2 * len(ours & theirs) >= len(ours | theirs) > 0 and not any(word.isdigit() for word in ours ^ theirs)
