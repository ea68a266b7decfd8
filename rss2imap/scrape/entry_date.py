"""Finds the date of an entry on a page."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from turbohtml import Element, Node, Text

from rss2imap.feeds.dates import timestamp
from rss2imap.markup import tags
from rss2imap.markup.dom import ancestors, attribute
from rss2imap.scrape.changing import tells_an_age
from rss2imap.scrape.elements import find, flat_text, role_words, tag_of
from rss2imap.text import one_line

# Python cannot tell the names of months in other languages, so these are how they start.
_MONTH = (
    r"(?:jan|jän|ene|gen|f[eé][bv]|m[aä]r|mrt|maa|a[pbv]r|ma[yijg]|mei|ju[nl]|jui|giu|lug|aug|ago|aoû|se[pt]|o[ckut]t|"
    r"nov|d[eéi][cz]|sty|lut|kwi|cze|lip|sie|wrz|paź|lis|gru|янв|фев|мар|апр|ма[йя]|ию[нл]|авг|сен|окт|ноя|дек)[^\W\d]{0,9}\.?"
)
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th|er|\.)?", r"(?:19|20)\d\d"
# With dots, the day and month must have two digits each, or the version 1.2.24 would be a date.
_WITH_SHORT_YEAR = r"(?<![./])(?:[0-3]?\d/[0-3]?\d/|[0-3]\d\.[01]\d\.)\d\d(?![./]\d)"
_REIWA_YEAR = re.compile(r"令和 ?(\d\d?) ?(?=年)")  # Japanese authorities count the years from 2019.
_WHOLE_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|{_WITH_SHORT_YEAR}|"
    rf"{_DAY}[ -](?:de |of )?{_MONTH},?[ -](?:de )?{_YEAR}|"
    rf"\b{_MONTH} {_DAY},? {_YEAR}|(?P<year>{_YEAR}) ?[年년.] ?(?P<month>\d\d?) ?[月월.] ?(?P<day>\d\d?)[日일]?)"
    r"(?:(?:T|,? | at )\d\d?:\d\d(?::\d\d)?(?: ?[ap]m\b)?)?(?!\d)",
    re.I,
)
_PART_OF_A_DATE = re.compile(
    rf"\b(?:{_MONTH},? (?:{_DAY}|{_YEAR})|{_DAY} {_MONTH}|\d\d[-/]\d\d|\d\d?月\d\d?日)(?!\w)", re.I
)
_IN_AN_ADDRESS = re.compile(rf"/({_YEAR})[/-](\d\d)[/-](\d\d)(?!\d)")
_UPDATED = frozenset(("updated", "modified"))
_BYLINE = re.compile(r"^\d|^by\b|\b(?:posted|published|written)\b", re.I)
_LEVELS_UNDER_A_DAY = 4
_NODES_UNDER_A_DAY = 100
_LONGEST_LINE = 120  # A date in a longer text is one that the text speaks of.


def written_date(parts: Sequence[Node], title: str) -> str:
    """Returns the entry's whole date as the page gives it, or "". An age such as "3 days ago" is no date."""
    marked = find(parts, "time[datetime], .dt-published, [itemprop=datePublished], abbr.published")
    for element in sorted(marked, key=lambda each: _is_update(role_words(each))):
        if re.search(_YEAR, value := machine_date(element)):
            return value
    lines = [line for line in _short_lines(parts, title) if not _is_a_sentence(line)]
    tooltips = [attribute(each, "title") for each in find(parts, "[title]")]
    return next(filter(None, map(date_in, [*lines, *filter(is_only_a_date, tooltips)])), "")


def date_on_its_own(parts: Sequence[Node]) -> str:
    """Returns the first whole date that is marked as one or has a line to itself."""
    marked = map(machine_date, find(parts, "time[datetime]"))
    return next(filter(None, map(date_in, chain(marked, filter(is_only_a_date, _short_lines(parts, ""))))), "")


def date_above(first_part: Node) -> str:
    """Returns the date in the heading that the entry stands under, on a page that groups its posts by day."""
    for level in islice(chain([first_part], ancestors(first_part)), _LEVELS_UNDER_A_DAY):
        for node in islice(level.previous_siblings, _NODES_UNDER_A_DAY):
            if tag_of(node) in tags.HEADINGS and tag_of(node) != tag_of(first_part):
                return date_in(text) if is_only_a_date(text := flat_text(node)) else ""
    return ""


def machine_date(element: Element) -> str:
    return attribute(element, "datetime") or attribute(element, "content") or date_in(attribute(element, "title"))


def date_in(line: str) -> str:
    if not (found := _WHOLE_DATE.search(_with_western_year(line))):
        return ""
    return "{year}-{month}-{day}".format_map(found.groupdict()) if found["year"] else found[0]


def hints_at_a_date(parts: Sequence[Node], title: str) -> bool:
    """Whether the entry shows its age, or a day without its year."""
    return any(find(parts, "time")) or any(
        _PART_OF_A_DATE.search(line) or tells_an_age(line) for line in _short_lines(parts, title)
    )


def is_only_a_date(line: str) -> bool:
    """One more word, such as the weekday, may stand beside it."""
    if len(line) > _LONGEST_LINE:
        return False
    rest = _PART_OF_A_DATE.sub("", _WHOLE_DATE.sub("", _with_western_year(line)))
    return rest != line and len(re.findall(r"\w+", rest)) < 2 and len(rest.strip(" ,")) < 12


def published(written: str, link: str, language: str) -> int | None:
    in_link = _IN_AN_ADDRESS.search(link)
    return timestamp(written, language) or (timestamp("-".join(in_link.groups())) if in_link else None)


def _with_western_year(line: str) -> str:
    return _REIWA_YEAR.sub(lambda found: str(2018 + int(found[1])), line)


def _is_a_sentence(line: str) -> bool:
    """A date inside a sentence is that of an event and not of the post, unless the sentence is a byline."""
    return len(line.split()) >= 8 and line.endswith((".", "…", "!")) and not _BYLINE.search(line)


def _is_update(words: set[str]) -> bool:
    return not _UPDATED.isdisjoint(words) and "published" not in words


def _short_lines(parts: Sequence[Node], title: str) -> Iterator[str]:
    """A date may be split over several elements, or stand alone in a text that has others."""
    for part in parts:
        for node in (part, *part.descendants):
            if isinstance(node, Text) or (
                isinstance(node, Element) and (node.tag == "time" or "date" in role_words(node))
            ):
                line = one_line(" ".join(node.strings) or node.text)
                if 3 < len(line) <= _LONGEST_LINE and line not in title:
                    yield line
