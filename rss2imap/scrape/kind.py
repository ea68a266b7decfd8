"""Tells a page that is there to list posts from one article with other posts around it."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import dropwhile, islice
from urllib.parse import urlsplit

from turbohtml import Element, Node, Text

from rss2imap.markup.dom import body_of
from rss2imap.scrape import entry_date
from rss2imap.scrape.elements import flat_text
from rss2imap.scrape.lists import Listing, Page

_LITTLE_TEXT = 300  # characters
_SHORTEST_PROSE = 20  # characters
_FEWEST_POSTS = 3
_TEXTS_IN_A_BYLINE = 8


class Kind(Enum):
    LIST = auto()  # The page is plainly there to list posts.
    UNSURE = auto()
    ARTICLE = auto()  # It is one article, and its list is rather of links or of related posts.


def kind_of(page: Page, listing: Listing) -> Kind:
    """Weighs the page's own text against the text of its list. A list of posts may have a long introduction."""
    own_texts = list(_own_texts(page, listing))
    own_length = sum(length for node in own_texts if (length := len(flat_text(node))) > _SHORTEST_PROSE)
    listed_length = sum(len(flat_text(part)) for parts in listing.blocks for part in parts)
    has_byline = _has_a_dated_headline(own_texts)
    says_article = has_byline or _is_marked_as_an_article(page)
    is_weak = listing.in_margin or not listing.is_plainly_posts() or len(listing.entries) < _FEWEST_POSTS
    is_front_page = not urlsplit(page.url).path.strip("/")
    if own_length > max(listed_length, _LITTLE_TEXT) * (1 if is_weak or says_article else 4):
        return Kind.UNSURE if is_front_page and not says_article else Kind.ARTICLE
    # The related posts under a short article have more text than the article.
    may_be_a_short_article = says_article and not is_front_page and own_length > _LITTLE_TEXT
    return Kind.UNSURE if is_weak or may_be_a_short_article else Kind.LIST


def _is_marked_as_an_article(page: Page) -> bool:
    describes_itself = any(entry.date and not (entry.link and page.post_key(entry.link)) for entry in page.described)
    return describes_itself or bool(page.root.select_one('meta[property="article:published_time"]'))


def _has_a_dated_headline(own_texts: list[Node]) -> bool:
    from_headline = dropwhile(lambda node: not node.closest("h1"), own_texts)
    lines = map(flat_text, islice(from_headline, _TEXTS_IN_A_BYLINE))
    return any(
        entry_date.is_only_a_date(line) and entry_date.date_in(line) and "updated" not in line.lower() for line in lines
    )


def _own_texts(page: Page, listing: Listing) -> Iterator[Node]:
    """Yields the page's text nodes in their order, apart from those of its list, links, menus and margins."""
    listed = {part for parts in listing.blocks for part in parts}
    pending: list[Node] = [body_of(page.root)]
    while pending:
        node = pending.pop()
        if node in listed:
            continue
        if isinstance(node, Text):
            if flat_text(node) and not page.regions.is_navigation(node) and not page.regions.is_margin(node):
                yield node
        elif isinstance(node, Element) and node.tag not in ("a", "noscript"):
            pending += list(node)[::-1]
