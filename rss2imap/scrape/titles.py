"""Finds the title of an entry on a page."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rss2imap.markup import tags
from rss2imap.markup.dom import Node, ancestors, attribute, outermost
from rss2imap.scrape import entry_date as dates
from rss2imap.scrape.changing import without_changing_text
from rss2imap.scrape.elements import DETAILS, HEADINGS, SUMMARIES, TITLES, find, role_words, text_of
from rss2imap.text import one_line

_EMPHASIS = tags.names("b strong bold semibold extrabold")
_SHORTEST_TITLE = 16  # bytes; a shorter text beside a longer one is rather a category


def _is_title(element: Node) -> bool:
    words = role_words(element)
    return element.tag in tags.HEADINGS or (not TITLES.isdisjoint(words) and DETAILS.isdisjoint(words))


def marked_title(parts: Sequence[Node], anchor: Node | None, is_label: bool) -> Node | None:
    """Returns the element that holds the title, if the page marks one. The known link says which of several it is."""
    if anchor is None:
        marked = (each for selector in (HEADINGS, "[class]") for each in find(parts, selector) if _is_title(each))
        return next((each for each in marked if each.tag != "img" and title_in(each)), None)
    # A small heading above the title names its category.
    by_rank = sorted(anchor.css(HEADINGS), key=lambda each: each.tag or "")
    inside = filter(_is_title, [*by_rank, *anchor.css("[class]")])
    if found := next((each for each in inside if title_in(each)), None):
        return found
    if any(map(_is_title, islice(ancestors(anchor), 2))) and title_in(anchor):
        return anchor
    # The link may be a picture, a "Read more" or an empty layer over a card, with the title beside it.
    address = attribute(anchor, "href")
    for heading in find(parts, HEADINGS):
        own_link = heading.css_first("a[href]")
        if title_in(heading) and (own_link is None or attribute(own_link, "href") == address):
            says_little = is_label or len(text_of(anchor).split()) <= 3 or text_of(heading) in text_of(anchor)
            return heading if own_link is not None or (says_little and not is_in_a_sentence(anchor)) else None
    return None


def unmarked_title(parts: Sequence[Node], anchor: Node, is_label: bool) -> Node | None:
    """Where nothing is marked as the title, it is one of the texts in a link around a card, or beside a label."""
    texts = _texts_in(parts if is_label else [anchor])
    is_card = anchor.css_matches("div, p") or any(dates.is_only_a_date(text_of(each)) for each in texts)
    if not is_label and (not is_card or len(texts) < 2):
        return None
    texts = [each for each in texts if not _is_beside_the_title(each) and text_of(each) not in ("", text_of(anchor))]
    long_ones = [each for each in texts if len(text_of(each).encode()) >= _SHORTEST_TITLE]
    emphasised = [each for each in long_ones or texts if not _EMPHASIS.isdisjoint(role_words(each))]
    return next(iter(emphasised or long_ones), None) or max(texts, key=lambda each: len(text_of(each)), default=None)


def _texts_in(parts: Sequence[Node]) -> list[Node]:
    """Returns the outermost elements that have text of their own."""

    def has_text(element: Node) -> bool:
        return any(map(str.isalnum, element.text(deep=False)))

    elements = [part for part in parts if part.is_element_node]
    return [each for part in elements for each in ([part] if has_text(part) else outermost(part, has_text))]


def is_in_a_sentence(link: Node) -> bool:
    """Such a link leads to what the post speaks of. "Read more" may follow a sentence, but nothing follows it."""
    return link.next is not None and link.next.is_text_node and bool(link.next.text().strip(" \t\r\n→»›…"))


def title_in(element: Node) -> str:
    """Leaves out the dates, counters and anchor signs that pages put inside a heading or a link."""

    def pieces(node: Node, depth: int) -> Iterator[str]:
        for child in node.iter(include_text=True):
            if child.is_text_node:
                yield child.text()
            elif child.is_element_node and not _is_beside_the_title(child):
                yield from pieces(child, depth + 1) if depth < 4 else [child.text()]

    title = one_line("".join(pieces(element, 0))) if element.is_element_node else text_of(element)
    return without_changing_text(title).strip(" ¶§·|").removesuffix(" #")


def _is_beside_the_title(element: Node) -> bool:
    words, text = role_words(element), text_of(element)
    if element.tag == "a" or not TITLES.isdisjoint(words):
        return not any(map(str.isalnum, text))
    is_marked = not (DETAILS | SUMMARIES).isdisjoint(words) or not words.isdisjoint(("sr", "views"))
    return is_marked or dates.is_only_a_date(text) or (not without_changing_text(text) and bool(text))


def label_of(link: Node) -> str:
    if not link.is_element_node:
        return ""
    picture = link.css_first("img[alt]")
    label = attribute(link, "aria-label") or attribute(link, "title") or (attribute(picture, "alt") if picture else "")
    return one_line(label)
