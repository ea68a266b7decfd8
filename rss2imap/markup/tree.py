"""Parses a publisher's HTML into turbohtml's tree. All that is read from an article or shown of it starts here."""

from collections.abc import Mapping

import turbohtml
from turbohtml import Element, Node, Text

from rss2imap.markup import tags
from rss2imap.markup.prepare import DISGUISE, DISGUISED, prepared
from rss2imap.model import Body

MAX_DEPTH = 100  # Our walks are recursive, and nh3 slows down with the square of the depth.
_DEEPEST = "." + "/*" * MAX_DEPTH


def parse(markup: str) -> Element:
    """Returns a new <body> element, which the caller may change."""
    root = turbohtml.parse_fragment(prepared(markup), "body", positions=False)
    root.tag = "body"  # Until it is set, selectors such as "body > p" do not see the name.
    for template in root.find_all(f"{DISGUISE}template"):
        template.extract()  # It is never shown, and turbohtml lets no element take this name.
    for each in root.iter_elements(DISGUISED):
        each.tag = each.tag.removeprefix(DISGUISE)
    for deepest in root.xpath_iter(_DEEPEST):
        if isinstance(deepest, Element):
            _flatten(deepest)
    return root


def tree_of(markup: str) -> Element:
    """Returns the tree for reading only. A Body is parsed the first time, and keeps its tree for the later stages."""
    if not isinstance(markup, Body):
        return parse(markup)
    if not isinstance(markup.tree, Element):
        markup.tree = parse(markup)
    return markup.tree


def to_html(root: Element) -> str:
    """Returns the markup of what is inside the element."""
    return root.inner_html


def element(tag: str, attributes: Mapping[str, str] | None = None, *children: Node | str) -> Element:
    """Returns a new element. Children that stand in a tree are moved out of it."""
    return Element(tag, attributes, [Text(child) if isinstance(child, str) else child for child in children])


def attributes(of: Element) -> dict[str, str]:
    """Returns each value as one string. turbohtml gives a list for `class` and its kin."""
    return {name: " ".join(value) if isinstance(value, list) else value or "" for name, value in of.attrs.items()}


def _flatten(deepest: Element) -> None:
    """Makes the elements inside this one follow it, in their order, each with the text that it starts with."""
    for each in list(deepest.iter_elements(include_self=True)):
        children = each.children
        first = next((place for place, child in enumerate(children) if isinstance(child, Element)), len(children))
        if moved := children[first:]:
            # The end of a block still keeps two words apart.
            each.insert_after(*moved, *([Element("div")] if each.tag in tags.BLOCKS else []))
