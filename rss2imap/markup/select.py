"""Applies the CSS selectors of `select` and `remove`. They were checked when the configuration was read."""

from collections.abc import Sequence

from turbohtml import Element

from rss2imap.markup import tags, tree
from rss2imap.markup.dom import body_of, outermost, parse_page
from rss2imap.markup.linebreaks import with_line_breaks
from rss2imap.text import printable

# A fetched page starts with this. A second pass of a selector such as p:first-child would take out more.
ALREADY_REMOVED = "<!--removed-->"


def matching(root: Element, selectors: Sequence[str]) -> list[Element]:
    """Return the elements that any selector matches, in document order and without those inside another."""
    matched = {element for selector in selectors for element in root.select(selector)}
    return outermost(root, lambda element: element in matched) if matched else []


def remove(root: Element, selectors: Sequence[str]) -> bool:
    """Take the matching elements out of the body. Return whether there were any."""
    elements = matching(body_of(root), selectors)
    for element in elements:
        element.decompose()
    return bool(elements)


def without(markup: str, selectors: Sequence[str]) -> str:
    """Return a feed's HTML without the matching elements. Raise Error if it is too costly to parse."""
    if not selectors or markup.startswith(ALREADY_REMOVED):
        return markup
    root = parse_page(f"<body>{tree.to_html(_feed_tree(markup))}")
    if not remove(root, selectors):
        return markup
    rest = body_of(root).inner_html
    # With no markup left, a tag that the text quotes would be taken for HTML that was escaped twice.
    return f"<!---->{rest}" if "&lt;" in rest and "<" not in rest else rest


def well_formed(markup: str) -> str:
    """Return a feed's HTML in a form that keeps its text and lines in an HTML5 parser, and beside other HTML."""
    return tree.to_html(with_line_breaks(_feed_tree(markup)))


def _feed_tree(markup: str) -> tree.Element:
    root = tree.parse(printable(markup))
    in_tables = {part for table in root.find_all("table") for part in table.descendants()}
    for part in root.find_all(*tags.TABLE_PARTS):
        if part not in in_tables:
            part.tag = "div"  # An HTML5 parser would drop its tags and run its text into the next.
    return root
