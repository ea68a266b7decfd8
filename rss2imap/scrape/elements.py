"""What the elements of a page say about their own role."""

import re
from collections.abc import Iterator, Sequence

from rss2imap.markup import tags
from rss2imap.markup.dom import Node
from rss2imap.text import one_line

HEADINGS = "h1, h2, h3, h4, h5, h6"
# These are the role words by which pages name the parts of an entry.
TITLES = tags.names("title headline heading titel titre")
SUMMARIES = tags.names("summary excerpt description teaser abstract dek standfirst lead intro desc subtitle")
DETAILS = tags.names(
    "meta metadata byline author authors date time tags categories category count counter stats share more "
    "readmore button btn badge kicker eyebrow overline footer figcaption nav pre"
)
# A class such as "has-date" says what its element holds, not what it is.
_DESCRIBING_CLASS = re.compile(r"(?<!\S)(?:has|with|without|no)[-_]\S+")


def text_of(element: Node) -> str:
    return one_line(element.text())


def role_words(element: Node) -> set[str]:
    """Returns the words of the element's tag, role, classes and id, such as "post" and "title" for class=postTitle."""
    attributes = element.attributes
    written = " ".join(attributes.get(name) or "" for name in ("role", "class", "id", "itemprop"))
    return {element.tag or "", *words_in(_DESCRIBING_CLASS.sub("", written))}


def find(parts: Sequence[Node], selector: str) -> Iterator[Node]:
    """Yields the matching elements among `parts` and inside them."""
    for part in parts:
        if part.is_element_node:
            yield from part.css(selector)


def siblings(node: Node, forward: bool) -> Iterator[Node]:
    """Yields the nodes after or before this one, the nearest first."""
    neighbour = node.next if forward else node.prev
    while neighbour is not None:
        yield neighbour
        neighbour = neighbour.next if forward else neighbour.prev


def words_in(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name[:500])}
