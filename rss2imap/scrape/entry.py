"""Reads one entry of a list: its title, link, date, summary and picture."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rss2imap.config.settings import Scrape
from rss2imap.markup import tags
from rss2imap.markup.dom import Node, ancestors, attribute, link_around, outer_html
from rss2imap.markup.pictures import is_meant_to_be_seen, is_narrower, picture_source
from rss2imap.markup.visibility import conceals_contents
from rss2imap.scrape import entry_date as dates
from rss2imap.scrape.changing import without_changing_text
from rss2imap.scrape.elements import DETAILS, SUMMARIES, find, role_words, text_of
from rss2imap.scrape.titles import is_in_a_sentence, label_of, marked_title, title_in, unmarked_title
from rss2imap.text import one_line, shorten
from rss2imap.urls import absolute

_NOT_A_PICTURE = re.compile(r"avatar|\bicons?\b|emoji|\blogo|badge|\.svg\b", re.I)
_FEWEST_WORDS = 8  # A shorter text beside a title is rather a byline than a summary.
_SUMMARY_LENGTH = 600
_SMALLEST_PICTURE = 50  # pixels


class Entry(NamedTuple):
    title: str
    link: str = ""
    date: str = ""  # as it is written
    summary: str = ""  # HTML
    picture: str = ""
    author: str = ""
    is_dated: bool = False  # it shows some date or age, even if that cannot be read
    has_heading: bool = False


def read_entry(
    parts: Sequence[Node], base: str, selectors: Scrape, anchor: Node | None = None, is_label: bool = False
) -> Entry:
    """`parts` are the neighbouring nodes that make up the entry. What no selector finds is looked for.

    `anchor` is its link, if that is known. It is a label if it says the same in other entries, as "Read more" does.
    """

    def selected(selector: str) -> list[Node]:
        return list(find(parts, selector)) if selector else []

    heading = next(iter(selected(selectors.title)), None) or marked_title(parts, anchor, is_label)
    anchor = next(iter(selected(selectors.link)), None) or anchor or _main_link(parts, heading)
    title_element = heading or (anchor and unmarked_title(parts, anchor, is_label)) or anchor
    title = title_in(title_element) if title_element else ""
    if heading is None and dates.is_only_a_date(title):
        title = ""  # Notes have no title, and their date is their link.
    elif anchor and not title:
        title = label_of(anchor)
    date = next((dates.machine_date(each) or _date_text(each) for each in selected(selectors.date)), "")
    date = date or dates.written_date(parts, title) or dates.date_above(parts[0])
    body = "".join(map(_steady_html, selected(selectors.body))) or _summary(parts, title_element, title)
    return Entry(
        title=title,
        link=absolute(_address_of(anchor), base) if anchor else "",
        date=date,
        summary=body,
        picture=absolute(_picture(parts), base),
        author=next(map(text_of, find(parts, ".p-author .p-name, [rel=author], .p-author:not(:has(*))")), ""),
        is_dated=bool(date) or dates.hints_at_a_date(parts, title),
        has_heading=heading is not None,
    )


def _main_link(parts: Sequence[Node], heading: Node | None) -> Node | None:
    if heading and (own := heading.css_first("a[href]")):
        return own
    if heading and link_around(heading):
        return heading
    links = [link for link in find(parts, "a[href]") if DETAILS.isdisjoint(role_words(link) - {"more", "readmore"})]
    if marked := next((link for link in links if "bookmark" in attribute(link, "rel")), None):
        return marked
    if heading:
        return next((link for link in links if not is_in_a_sentence(link)), heading)
    return max(links, key=lambda link: len(title_in(link)), default=parts[0])


def _address_of(element: Node) -> str:
    own = element.css_first("a[href], link[href]") if element.is_element_node else None
    return attribute(own, "href") if own else link_around(element)


def _date_text(element: Node) -> str:
    inner = element.css_first("[datetime]")
    return attribute(inner, "datetime") if inner else dates.date_in(text_of(element)) or text_of(element)


def _steady_html(element: Node) -> str:
    """Returns the element's HTML without its counters and ages."""
    copy = element.clone()
    for node in [node for node in copy.traverse(include_text=True) if node.is_text_node]:
        line = one_line(node.text())
        if (steady := without_changing_text(line)) != line:
            node.replace_with(f" {steady} ")
    return outer_html(copy)


def _summary(parts: Sequence[Node], title_element: Node | None, title: str) -> str:
    """Returns the entry's first paragraphs of prose, as plain paragraphs."""
    paragraphs: list[str] = []
    for line, is_marked in _paragraphs(parts, title_element):
        line = without_changing_text(line)
        is_prose = len(line.split()) >= _FEWEST_WORDS or len(line.encode()) >= len(line) * 2 > 30
        is_byline = len(line) < 100 and bool(dates.date_in(line)) and not line.endswith((".", "…"))
        if (is_prose or is_marked) and line and line != title and not is_byline:
            paragraphs.append(shorten(line, 2 * _SUMMARY_LENGTH))
            if sum(map(len, paragraphs)) >= _SUMMARY_LENGTH:
                break
    return "".join(f"<p>{html.escape(paragraph, quote=False)}</p>" for paragraph in paragraphs)


def _paragraphs(parts: Sequence[Node], title_element: Node | None) -> Iterator[tuple[str, bool]]:
    """Yields each run of text that is not the title or a detail, and whether the page marks it as a summary."""
    pending: list[tuple[Node | None, bool]] = [(None, False), *((part, False) for part in reversed(parts))]
    title_id = title_element and title_element.mem_id
    run: list[str] = []
    is_marked = False
    while pending:
        node, in_summary = pending.pop()
        if node is None:  # A block starts or ends here.
            if line := one_line("".join(run)):
                yield line, is_marked
            run, is_marked = [], False
        elif node.is_text_node:
            run.append(node.text())
            is_marked |= in_summary and bool(run[-1].strip())
        elif node.is_element_node and node.mem_id != title_id and node.tag not in tags.HEADINGS:
            words = role_words(node)
            is_outermost = any(node.mem_id == part.mem_id for part in parts)
            if (is_outermost and len(parts) == 1) or DETAILS.isdisjoint(words) or not SUMMARIES.isdisjoint(words):
                in_summary |= not is_outermost and not (SUMMARIES - {"lead", "intro"}).isdisjoint(words)
                edge: list[tuple[Node | None, bool]] = [(None, False)] if node.tag in tags.BLOCKS else []
                children = [(child, in_summary) for child in node.iter(include_text=True)]
                pending += [*edge, *children[::-1], *edge]


def _is_a_hidden_pixel(picture: Node, attributes: dict[str, str]) -> bool:
    """A hidden box that has text is a part of the list that is yet to be shown, such as another tab."""
    if is_meant_to_be_seen(attributes):
        return False
    return any(conceals_contents(_attributes(box)) and not text_of(box) for box in ancestors(picture))


def _attributes(element: Node) -> dict[str, str]:
    return {name: value or "" for name, value in element.attributes.items()}


def _picture(parts: Sequence[Node]) -> str:
    for element in find(parts, "img, [style*=background]"):
        attributes = _attributes(element)
        if element.tag == "img":
            source = "" if _is_a_hidden_pixel(element, attributes) else picture_source(attributes)
        else:
            source = next(iter(re.findall(r"""url\(\s*["']?([^"')\s]+)""", attributes["style"])), "")
        is_small = is_narrower(attributes, _SMALLEST_PICTURE)
        if source and not is_small and not _NOT_A_PICTURE.search(f"{attributes.get('class', '')} {source}"):
            return source
    return ""
