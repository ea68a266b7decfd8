"""Applies the user's CSS selectors to a web page. They were checked when the configuration was read."""

from collections.abc import Sequence

from turbohtml import Element

from rss2imap.markup.dom import body_of, outermost

# A fetched page starts with this. A second pass of a selector such as p:first-child would take out more.
ALREADY_REMOVED = "<!--removed-->"


def matching(root: Element, selectors: Sequence[str]) -> list[Element]:
    """Return the elements that any selector matches, in document order and without those inside another."""
    matched = {element for selector in selectors for element in root.select(selector)}
    return outermost(root, lambda element: element in matched) if matched else []


def remove(root: Element, selectors: Sequence[str]) -> None:
    """Take the matching elements out of the body."""
    for element in matching(body_of(root), selectors):
        element.decompose()
