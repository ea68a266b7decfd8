"""Finds the structures that a page repeats: links in like places, each with the nodes around it that are its own."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rss2imap.markup import tags
from rss2imap.markup.dom import Node, ancestors, attribute
from rss2imap.scrape.elements import HEADINGS, text_of
from rss2imap.scrape.neighbours import with_neighbours

_MAX_STRUCTURES = 30
_NAMED_LEVELS = 3


class Block(NamedTuple):
    anchor: Node
    parts: Sequence[Node]


def layout_of(element: Node) -> str:
    """Returns the element's place in the page, in a form that is the same for all entries of a list."""
    return ">".join(each.tag or "" for each in (element, *ancestors(element)))


def repeated_blocks(root: Node, address_of: Callable[[Node], str]) -> Iterator[list[Block]]:
    """`address_of` gives the key of the post that a link leads to, or "" if it cannot lead to one."""
    groups: dict[str, dict[str, Node]] = defaultdict(dict)
    for link in root.css("a[href]"):
        if address := address_of(link):
            # Classes tell a title from a tag beside it, but they may also differ from one entry to the next.
            layout = layout_of(link)
            for key in (layout, f"{layout} {_classes(link)}"):
                known = groups[key].get(address)
                if known is None or (not text_of(known) and text_of(link)):
                    groups[key][address] = link
    distinct = {tuple(link.mem_id for link in group.values()): list(group.values()) for group in groups.values()}
    for links in sorted(distinct.values(), key=_promise, reverse=True)[:_MAX_STRUCTURES]:
        if len(links) > 1:
            yield blocks_around(links)


def _classes(link: Node) -> str:
    nearest = [link, *ancestors(link)][:_NAMED_LEVELS]
    return " ".join(re.sub(r"\d+", "", next(iter(attribute(each, "class").split()), "")) for each in nearest)


def _promise(links: Sequence[Node]) -> float:
    """A cheap guess, which chooses the structures that are worth reading on a page that has hundreds."""
    first = links[0]
    is_heading = first.css_matches(HEADINGS) or any(each.tag in tags.HEADINGS for each in ancestors(first))
    return math.sqrt(len(links) - 1) * (10 + min(len(text_of(first)), 60)) * (3 if is_heading else 1)


def blocks_around(links: Sequence[Node]) -> list[Block]:
    """An entry is the largest element that holds one of the links and no other."""
    holds = Counter(each.mem_id for link in links for each in (link, *ancestors(link)))
    heights = [sum(holds[each.mem_id] == 1 for each in ancestors(link)) for link in links]
    # An entry that is alone in its row or its year would otherwise take that whole section for its own.
    usual = sorted(heights)[(len(heights) - 1) // 2]
    tops = [[link, *ancestors(link)][min(height, usual)] for link, height in zip(links, heights, strict=True)]
    return [Block(link, parts) for link, parts in zip(links, with_neighbours(tops, holds), strict=True)]
