"""Divides a flat list, in which no element wraps an entry. Its date and text then stand beside its heading or link."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from rss2imap.markup import tags
from rss2imap.markup.dom import Node
from rss2imap.scrape.elements import HEADINGS, find, siblings, text_of
from rss2imap.scrape.entry_date import is_only_a_date

_MAX_NEIGHBOURS = 24  # nodes, counting the spaces between elements
_OPENING_TAGS = ("dt", "header", *tags.HEADINGS)


def with_neighbours(tops: Sequence[Node], holds: Counter[int]) -> list[list[Node]]:
    """Returns the nodes of each entry. `holds` counts the list's links in each node, by the node's `mem_id`."""
    entries = [_own_nodes(top, holds) for top in tops]
    if len(tops) < 2 or tops[0].tag not in _OPENING_TAGS:
        return entries
    # A date between two headings could belong to either. The two ends of the list show which side is meant.
    kinds_above = {_kind(node) for node in _labels_above(tops[0], holds)} - {_kind(node) for node in entries[-1]}
    above = [[node for node in _labels_above(top, holds) if _kind(node) in kinds_above] for top in tops]
    moved = {node.mem_id for nodes in above for node in nodes}
    return [
        [*reversed(labels), *(node for node in nodes if node.mem_id not in moved)]
        for labels, nodes in zip(above, entries, strict=True)
    ]


def _own_nodes(top: Node, holds: Counter[int]) -> list[Node]:
    if top.tag == "dd":
        before = [node for node in _neighbours(top, holds, forward=False) if node.is_element_node]
        return [*(node for node in before[:1] if node.tag == "dt"), top]
    if top.tag == "tr":
        # A second row may hold the entry's details. A row that is only a date is rather the next entries' heading.
        row = next((node for node in siblings(top, forward=True) if node.is_element_node), None)
        if row is None or holds[row.mem_id] or row.css_matches(f"th, {HEADINGS}") or is_only_a_date(text_of(row)):
            return [top]
        return [top, row]
    if is_only_a_date(text_of(top)) or top.tag in _OPENING_TAGS:
        return [top, *_neighbours(top, holds, forward=True)]
    if top.tag == "a" and not any(find([top], f"{HEADINGS}, p, div")):
        left, right = (_up_to_a_break(_neighbours(top, holds, forward)) for forward in (False, True))
        return [*reversed(left), top, *right] if left is not None and right is not None else [top]
    return [top]


def _labels_above(top: Node, holds: Counter[int]) -> list[Node]:
    """Returns the dates and pictures that stand right before the heading, the nearest first."""
    before = _neighbours(top, holds, forward=False)
    return list(filter(_kind, takewhile(lambda node: _kind(node) or not text_of(node), before)))


def _kind(node: Node) -> str:
    if text := text_of(node):
        return "date" if is_only_a_date(text) else ""
    return "picture" if any(find([node], "img")) else ""


def _neighbours(top: Node, holds: Counter[int], forward: bool) -> list[Node]:
    found: list[Node] = []
    for node in siblings(top, forward):
        if holds[node.mem_id] or node.tag == top.tag != "span" or len(found) == _MAX_NEIGHBOURS:
            break
        found.append(node)
    return found


def _up_to_a_break(nodes: Sequence[Node]) -> list[Node] | None:
    """Returns the nodes on the same line, or None if the line runs on into another link's."""
    for position, node in enumerate(nodes):
        if node.tag in ("br", "hr", "p", "div", *tags.HEADINGS):
            return list(nodes[:position])
    return list(nodes) if len(nodes) <= 1 else None
