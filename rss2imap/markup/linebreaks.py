"""Much that is labelled HTML is really plain text. This keeps its line breaks, and makes links of its addresses."""

import re
from collections.abc import Iterator
from itertools import pairwise

from turbohtml import Element, Node, Text

from rss2imap.markup import tags
from rss2imap.markup.tree import element

_ADDRESS = re.compile(r"(https?://[!#-;=?-~]{1,2000}(?<![.,;:!?)'\]]))")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n\s*")
_WRAPPED_LINE = 50  # characters


def linkified(text: str) -> Iterator[Node]:
    """Yields the nodes one by one, since each takes kilobytes until it stands in a tree."""
    for number, piece in enumerate(_ADDRESS.split(text)):
        if piece:  # The addresses are every second piece.
            yield element("a", {"href": piece}, piece) if number % 2 else Text(piece)


def with_line_breaks(root: Element) -> Element:
    """Puts <br> for the line ends that were meant, in the text that stands outside any element. Returns the root."""
    if root.find("br") or not any(isinstance(node, Text) and node.text.strip() for node in root):
        return root
    root.normalize()  # Removing an element leaves the text around it in two pieces.
    every_line_end = not any(root.iter_elements(tags.BLOCKS)) and not _is_wrapped_prose(root.text)
    has_links = bool(root.find("a"))
    for node in root.children:
        if not isinstance(node, Text):
            continue
        # White space at the edge of a block is only the layout of the source.
        text = node.text.lstrip() if _is_block_or_edge(node.previous_sibling) else node.text
        text = text.rstrip() if _is_block_or_edge(node.next_sibling) else text
        text = _BLANK_LINE.sub("\0\0", text)
        for number, line in enumerate((text.replace("\n", "\0") if every_line_end else text).split("\0")):
            if number:
                node.insert_before(Element("br"))
            for piece in [Text(line)] if has_links else linkified(line):
                node.insert_before(piece)
        node.decompose()
    return root


def _is_block_or_edge(node: Node | None) -> bool:
    return node is None or (isinstance(node, Element) and node.tag in tags.BLOCKS)


def _is_wrapped_prose(text: str) -> bool:
    """Whether most line ends fall inside a sentence, as an editor leaves them that wraps at a fixed width."""
    lines = [line.strip() for line in text.split("\n")]
    ends = [(line, following) for line, following in pairwise(lines) if line and following]
    inside = sum(
        len(line) > _WRAPPED_LINE and line[-1] not in ".!?:。" and not after[0].isdigit() for line, after in ends
    )
    return inside * 2 > len(ends)
