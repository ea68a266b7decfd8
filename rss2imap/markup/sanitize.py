"""Turns a publisher's HTML into HTML that is safe to open. Mending comes first, and nh3 has the last word."""

from collections.abc import Sequence
from copy import copy
from functools import cache

import nh3
from turbohtml import Element

from rss2imap.markup import tags
from rss2imap.markup.mend import ATTRIBUTES, mend
from rss2imap.markup.scan import text_of
from rss2imap.markup.select import ALREADY_REMOVED, matching
from rss2imap.markup.tree import to_html, tree_of
from rss2imap.urls import OTHER_SCHEMES


def mended_tree(body: str, base: str, pictures: bool = True, remove: Sequence[str] = ()) -> Element:
    return mend(without_removed(body, remove), base, pictures)


def mailed_text(body: str) -> str:
    """Returns the text that a mail would show, which includes a body that is hidden as a whole."""
    return text_of(mended_tree(body, ""))


def without_removed(body: str, selectors: Sequence[str]) -> Element:
    """Returns the body's tree, for reading only. The selectors of `remove` work on a copy, so no hash can change."""
    if not selectors or body.startswith(ALREADY_REMOVED):
        return tree_of(body)
    root = copy(tree_of(body))
    for element in matching(root, selectors):
        element.decompose()
    return root


def safe_html(mended: Element) -> str:
    markup = to_html(mended)
    return _cleaner(has_inline_pictures='src="data:' in markup).clean(markup).strip()


@cache
def _cleaner(has_inline_pictures: bool) -> nh3.Cleaner:
    """The filter is called for every attribute, so it is left out where the data: scheme can be refused altogether."""
    return nh3.Cleaner(
        tags=set(tags.KEPT_BLOCKS | tags.KEPT_INLINE),
        attributes=ATTRIBUTES,
        url_schemes={"http", "https", *OTHER_SCHEMES, *["data"] * has_inline_pictures},
        attribute_filter=_without_data_links if has_inline_pictures else None,
        link_rel=None,
    )


def _without_data_links(tag: str, name: str, value: str) -> str | None:
    """The data: scheme is allowed for the sake of pictures alone."""
    return None if name == "href" and value.lstrip().lower().startswith("data:") else value
