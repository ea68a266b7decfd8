"""Parses a whole web page as a browser would, and refuses one that would cost too much to read.

tree.py parses the HTML in feeds, which is often not HTML at all and is never refused.
"""

import re
from collections.abc import Callable, Iterator

import turbohtml
from turbohtml import Document, Element, Node, TokenType

from rss2imap.errors import Error

_MAX_TAGS = 100_000  # Every "<" counts, since only the parser can tell which of them start a tag.
_TAGS_IN_A_STEP = 10_000
_MAX_ELEMENTS = 50_000
_MAX_ATTRIBUTES = 200
_MAX_ATTRIBUTE_TEXT = 20 << 20
_MAX_DEPTH = 250  # lxml, on which trafilatura runs, stops reading at 256.
_MAX_TOTAL_DEPTH = 1_500_000  # Extraction looks at each element once for every element around it.
# The second part passes over a script, whose code may quote such a tag.
_SELF_CLOSED = re.compile(
    r"<(iframe|noembed|noframes|script|style|textarea|title|xmp)(?=[\s/])[^<>]*/>|<script[\s>].*?(?:</script|\Z)",
    re.I | re.S,
)


def parse_page(markup: str) -> Element:
    """Return the <html> element, without its templates. Raise Error if the page is too costly."""
    if markup.count("<") > _MAX_TAGS:
        raise Error("the HTML has too many tags or attributes")
    markup = _with_end_tags(markup)
    # Each paragraph gets copies of the unclosed formatting tags, so a small page can make a tree of a gigabyte.
    # A tree cannot be looked at while it grows, so ever longer beginnings of the page are tried.
    tag_starts = [tag.start() for tag in re.finditer("<", markup)]
    for end in [*tag_starts[_TAGS_IN_A_STEP::_TAGS_IN_A_STEP], len(markup)]:
        document = turbohtml.parse(markup[:end], positions=False, allow_declarative_shadow_roots=False)
        _check_size(document)
    root = document.root
    assert root is not None
    return root.remove("template")


def start_tags(markup: str, name: str) -> list[dict[str, str]]:
    """Return the attributes of each start tag of this name. No tree is built, so no page is too costly."""
    # The tokenizer would take all that is in a <noscript> for text.
    tokens = turbohtml.tokenize(re.sub("(?i)<noscript", "<span", _with_end_tags(markup)))
    return [dict(token.attrs or ()) for token in tokens if token.type is TokenType.START_TAG and token.tag == name]


def _with_end_tags(markup: str) -> str:
    """Close XHTML's <script/> and its kin, which in HTML would swallow the rest of the page."""
    return _SELF_CLOSED.sub(lambda tag: f"{tag[0]}</{tag[1]}>" if tag[1] else tag[0], markup)


def _check_size(document: Document) -> None:
    depths: dict[Node | None, int] = {}
    total_depth = attribute_text = 0
    for count, element in enumerate(document.iter_elements()):
        if count > _MAX_ELEMENTS or len(element.attrs) > _MAX_ATTRIBUTES:
            raise Error("the HTML has too many tags or attributes")
        attribute_text += sum(len(name) + len(attribute(element, name)) for name in element.attrs)
        if attribute_text > _MAX_ATTRIBUTE_TEXT:
            raise Error("the HTML has too many unclosed tags")
        depths[element] = depths.get(element.parent, 0) + 1
        total_depth += depths[element]
        if depths[element] > _MAX_DEPTH or total_depth > _MAX_TOTAL_DEPTH:
            raise Error("the HTML is nested too deeply")


def body_of(root: Element) -> Element:
    body = root.select_one("body")
    if body is None:
        raise Error("the HTML has no body")
    return body


def attribute(element: Element, name: str) -> str:
    return element.attr(name) or ""


def ancestors(node: Node) -> Iterator[Element]:
    """Yield the elements around the node, the nearest first."""
    return (parent for parent in node.ancestors if isinstance(parent, Element))


def link_around(node: Node) -> str:
    """Return the address of the link that the node is in, or "" if there is none."""
    link = node.parent and node.parent.closest("a")
    return attribute(link, "href") if link else ""


def outermost(root: Node, wanted: Callable[[Element], bool]) -> list[Element]:
    """Return the wanted elements below `root` in document order, without those that are inside another."""
    found, pending = [], list(root)[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, Element) and wanted(node):
            found.append(node)
        else:
            pending += list(node)[::-1]
    return found


def outer_html(element: Element) -> str:
    """Return the element in a form that can stand in any <div>."""
    if element.tag in ("body", "td", "th", "caption"):
        return f"<div>{element.inner_html}</div>"
    wrapper = "table" if element.tag in ("tr", "tbody", "thead", "tfoot") else "div"
    return f"<{wrapper}>{element.html}</{wrapper}>"
