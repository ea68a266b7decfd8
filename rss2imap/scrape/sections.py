"""Finds the entries of a page such as a changelog, which are dated sections and have no pages of their own."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from rss2imap.config.settings import Scrape
from rss2imap.markup.dom import Node, attribute
from rss2imap.scrape import entry_date as dates
from rss2imap.scrape.elements import find, text_of
from rss2imap.scrape.entry import Entry, read_entry
from rss2imap.scrape.repeated import blocks_around
from rss2imap.scrape.titles import title_in

_COUNTED_NAME = re.compile(r"(?:id|section|heading|toc)[-_]?\d*")
_FEWEST_SECTIONS = 3
_DATED_SHARE = 0.7  # "Unreleased" has no date.


def dated_sections(root: Node, url: str, base: str, limit: int) -> list[tuple[Entry, Sequence[Node]]]:
    """Each links to its place in the page. The sections of an article have no dates, so they give none."""
    for tag in ("h2", "h3"):
        headings = [each for each in root.css(tag) if _name_of(each)][:limit]
        if len(headings) < _FEWEST_SECTIONS:
            continue
        sections = []
        for heading, parts in blocks_around(headings):
            entry = read_entry(parts, base, Scrape(title=tag), heading)
            if date := dates.date_in(text_of(heading)) or dates.date_on_its_own(parts):
                link = f"{url.partition('#')[0]}#{quote(_name_of(heading))}"
                sections.append((entry._replace(title=title_in(heading), link=link, date=date, is_dated=True), parts))
        if len(sections) >= _DATED_SHARE * len(headings):
            return sections
    return []


def _name_of(heading: Node) -> str:
    """Returns the fragment that leads to the heading."""
    parent = heading.parent
    named = [*find([heading], "[id]"), *([parent] if parent is not None and parent.tag == "section" else [])]
    name = attribute(named[0], "id") if named else ""
    # Names such as "id3" or "section-3" count the headings, so each new entry would move them to another one.
    return "" if _COUNTED_NAME.fullmatch(name) else name
