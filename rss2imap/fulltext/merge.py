"""Joins the article from a web page with whatever only its feed had.

The feed's HTML loses the sentences and pictures that the page repeats. What stood before the first repeated sentence
goes above the page's article, and the rest below it. Both trees must have absolute addresses, and have been through
`drop_unseen`.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from rss2imap.fulltext.wording import Wording, letters, paragraphs, sentences, text_of, wording_of
from rss2imap.markup import clutter
from rss2imap.markup.addresses import addresses_of
from rss2imap.markup.dom import Node, ancestors, attribute, link_around, outermost
from rss2imap.markup.pictures import picture_source
from rss2imap.markup.tree import Element
from rss2imap.urls import file_key, is_web, link_key

_WORTH_CUTTING = 80  # characters
_MEDIA = ("img", "iframe", "video", "audio", "embed", "object", "svg")
# WordPress and others name a picture's smaller copies like this.
_PICTURE_PATH = re.compile(r"(.+?)(?:-\d+x\d+|-scaled|[@_]2x)?\.(?:jpe?g|png|gif|webp|avif)", re.I)


class _Page(NamedTuple):
    wording: Wording
    links: set[str]
    own_links: set[str]  # the addresses of the page itself


def drop_unseen(root: Node) -> None:
    """Take out what a mail would not show, so that it cannot pass for a copy of something that the feed shows."""
    unseen = _outermost_unseen(root)
    ids = {element.mem_id for element in unseen}
    contents = [
        *root.css(",".join(_MEDIA)),
        *(node for run in paragraphs(root) for node in run if text_of([node]).strip()),
    ]
    if all(any(part.mem_id in ids for part in (node, *ancestors(node))) for node in contents):
        # Some sites hide the whole article until a script shows it.
        for element in root.traverse():
            if element.is_element_node and clutter.is_hidden(_as_element(element)):
                for name in {"class", "hidden", "style"} & element.attributes.keys():
                    del element.attrs[name]
        unseen = _outermost_unseen(root)
    for element in unseen:
        element.decompose()


def _outermost_unseen(root: Node) -> list[Node]:
    # A drawing or formula is described from parts that are not shown themselves, such as its <title>.
    found = outermost(root, lambda element: element.tag in ("svg", "math") or _is_unseen(element))
    return list(filter(_is_unseen, found))


def _is_unseen(node: Node) -> bool:
    element = _as_element(node)
    if element.tag == "img":
        return not picture_source(element.attributes)
    return clutter.is_hidden(element) or clutter.is_share_button(element)


def _as_element(node: Node) -> Element:
    attributes = {name: value or "" for name, value in node.attributes.items()}
    return Element(node.tag or "", attributes, node.text() if node.tag == "a" else "")


def adds_something(page: Node, feed: Node) -> bool:
    """A page with less text than its feed is a paywall or a consent form, unless it has a picture to show."""
    return len(wording_of(page)) > len(wording_of(feed)) or bool(_media_keys(page) - _media_keys(feed))


def merge(page: Node, feed: Node, addresses: tuple[str, ...]) -> str:
    """`addresses` are those of the page, before and after redirects."""
    own_links = set(map(link_key, addresses))
    links = {link_key(attribute(link, "href")) for link in page.css("a[href]")}
    known = _Page(_wording_outside_media(page), links | own_links, own_links)
    shortened = {node: text for run in paragraphs(feed) for node, text in _without_repeats(run, known).items()}
    repeated_media = _repeated_media(page, feed)
    above: dict[int, str | None] = {}
    below: dict[int, str | None] = {}
    part = above
    for position, node in enumerate(feed.traverse(include_text=True)):
        if node.mem_id in repeated_media:
            continue
        if node.mem_id in shortened:
            part = below
        if node.is_text_node:
            part[position] = shortened.get(node.mem_id, node.text_content)
        elif node.tag in _MEDIA:
            part[position] = None
    return "<hr>".join(filter(None, (_only(feed, above), page.inner_html, _only(feed, below))))


def _wording_outside_media(page: Node) -> Wording:
    """The text inside a player is a fallback, which a mail seldom shows."""
    copy = page.clone()
    for element in outermost(copy, lambda element: element.tag in _MEDIA):
        element.decompose()
    return wording_of(copy)


def _without_repeats(run: list[Node], page: _Page) -> dict[int, str]:
    """Return the new text for those of a paragraph's text nodes that lose some, by their `mem_id`."""
    targets = [link_key(link_around(node)) for node in run]
    repeated = _repeated_characters(run, targets, page)
    shortened, start = {}, 0
    for node, target in zip(run, targets, strict=True):
        text = text_of([node])
        cuts = repeated[start : start + len(text)]
        start += len(text)
        # A link that the page lacks stays, even if its words are there.
        if any(cuts) and (not target or target in page.links):
            shortened[node.mem_id] = "".join(character for character, cut in zip(text, cuts, strict=True) if not cut)
    return shortened


def _repeated_characters(run: list[Node], targets: list[str], page: _Page) -> list[bool]:
    # A closing link to the article says "Read more" in some language, and goes if the sentence before it does.
    end = len(run)
    while end and (targets[end - 1] in page.own_links or not letters(text_of([run[end - 1]]))):
        end -= 1
    if page.own_links.isdisjoint(targets[end:]):
        end = len(run)
    pieces = sentences(text_of(run[:end]))
    found: list[bool] = []
    for index, piece in enumerate(pieces):
        # The stump of a teaser's last sentence is recognised by following on from the sentence before.
        follows = index > 0 and found[-1] and (not letters(piece) or page.wording.has(pieces[index - 1] + piece))
        found.append(follows or page.wording.has(piece))
    repeated = [is_found for piece, is_found in zip(pieces, found, strict=True) for _ in piece]
    is_code = any(parent.tag == "pre" for parent in ancestors(run[0]))
    # Cutting a few words out of a paragraph, or any out of code, would garble what is left.
    if sum(repeated) < (len(repeated) if is_code else min(len(repeated) / 2, _WORTH_CUTTING)):
        return []
    return repeated + [not found or found[-1]] * len(text_of(run[end:]))


def _repeated_media(page: Node, feed: Node) -> set[int]:
    """Return all nodes of the feed's pictures and players that the page has too. Hover text moves to the page's."""
    twins = {key: each for each in page.css(",".join(_MEDIA)) if not _is_fallback(each) for key in _keys_of(each)}
    repeated: set[int] = set()
    for element in feed.css(",".join(_MEDIA)):
        if keys := _keys_of(element) & twins.keys():
            repeated.update(node.mem_id for node in element.traverse(include_text=True))
            if title := attribute(element, "title"):
                twins[min(keys)].attrs["title"] = title
    return repeated


def _is_fallback(media: Node) -> bool:
    return media.tag == "img" and any(parent.tag in _MEDIA for parent in ancestors(media))


def _media_keys(root: Node) -> set[str]:
    return {key for element in root.css(",".join(_MEDIA)) for key in _keys_of(element)}


def _keys_of(media: Node) -> set[str]:
    """Return keys that the copies of one file share, in whatever size and from whichever host."""
    # A lazy picture's `src` is a placeholder that other pictures share.
    is_lazy = any(name.startswith("data-") and "src" in name for name in media.attributes)
    skipped = {attribute(media, "poster"), attribute(media, "src") if is_lazy else ""}
    addresses = [address for part in (media, *media.css("source")) for address in addresses_of(part)]
    keys = set()
    for address in filter(is_web, [address for address in addresses if address not in skipped] or addresses):
        picture = _PICTURE_PATH.fullmatch(urlsplit(address).path)
        keys.add(picture[1] if picture else file_key(address))
    return keys


def _only(feed: Node, kept: Mapping[int, str | None]) -> str:
    """Return the feed's HTML with only these media and texts, which are given by their position in the tree."""
    copy = feed.clone()
    nodes = list(copy.traverse(include_text=True))
    needed: set[int] = set()
    for position, text in kept.items():
        if text is None or text.strip():
            needed.update(node.mem_id for node in (nodes[position], *ancestors(nodes[position])))
    if not needed:
        return ""
    for position, node in reversed(list(enumerate(nodes))[1:]):
        if node.is_text_node:
            node.replace_with(kept.get(position) or "")
        elif node.mem_id not in needed and not _holds_a_place(node, needed):
            node.decompose()
    _drop_spare_breaks(copy)
    return f"<div>{copy.inner_html}</div>"


def _holds_a_place(element: Node, needed: set[int]) -> bool:
    """Return whether an element without text still matters to the one around it."""
    parent = element.parent
    return element.tag in ("br", "td", "th", "source") and parent is not None and parent.mem_id in needed


def _drop_spare_breaks(root: Node) -> None:
    """The lines that were cut leave their breaks behind."""
    breaks = 2
    for node in list(root.traverse(include_text=True)):
        if node.tag == "br":
            breaks += 1
            if breaks > 2:
                node.decompose()
        elif node.tag in _MEDIA or text_of([node]).strip():
            breaks = 0
