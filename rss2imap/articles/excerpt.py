"""What stands in for an item that is too large to be read whole."""

from turbohtml import Text

from rss2imap.markup.tree import parse, to_html
from rss2imap.model import Item

MAX_ITEM_BYTES = 4 << 20
# Stored bodies are known for excerpts by this ending, so it cannot be reworded without a migration.
NOTICE = "<p><em>This is only the beginning. The whole article was too large to mail.</em></p>"
_CHARACTERS = 10_000  # This is more than a sketch covers, so an excerpt has about the sketch of the whole text.


def as_excerpt(item: Item) -> Item:
    full_text = item.full_text and _opening(item.full_text)
    return item._replace(body=_opening(item.body), full_text=full_text)


def is_excerpt(item: Item) -> bool:
    return item.body.endswith(NOTICE)


def _opening(markup: str) -> str:
    """The markup is written anew, so that no element that the cut left open can hide the notice."""
    root, room = parse(markup), _CHARACTERS
    for node in root.descendants:
        if isinstance(node, Text) and (room := room - len(node.data)) < 0:
            node.data = node.data[:room]
            for later in [each for outer in (node, *node.ancestors) for each in outer.next_siblings]:
                later.decompose()
            break
    return to_html(root) + NOTICE
