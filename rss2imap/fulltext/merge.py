"""Joins the article from a web page with whatever only its feed had.

The feed's HTML loses the sentences and pictures that the page repeats. What stood before the first repeated sentence
goes above the page's article, and the rest below it. Both trees must have absolute addresses, and have been through
`drop_unseen`.
"""

import copy
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from turbohtml import Element, Node, Text

from rss2imap.fulltext.wording import Wording, joined_text, letters, paragraphs, sentences, wording_of
from rss2imap.markup import clutter
from rss2imap.markup.addresses import addresses_of
from rss2imap.markup.dom import attribute, link_around, outermost
from rss2imap.markup.pictures import picture_source
from rss2imap.markup.tree import attributes
from rss2imap.urls import file_key, is_web, link_key

_WORTH_CUTTING = 80  # characters
_MEDIA = "img, iframe, video, audio, embed, object, svg"
# WordPress and others name a picture's smaller copies like this.
_PICTURE_PATH = re.compile(r"(.+?)(?:-\d+x\d+|-scaled|[@_]2x)?\.(?:jpe?g|png|gif|webp|avif)", re.I)


class _Page(NamedTuple):
    wording: Wording
    links: set[str]
    own_links: set[str]  # the addresses of the page itself


def drop_unseen(root: Element) -> None:
    """Take out what a mail would not show, so that it cannot pass for a copy of something that the feed shows."""
    unseen = _outermost_unseen(root)
    hidden = set(unseen)
    contents: list[Node] = [
        *root.select(_MEDIA),
        *(node for run in paragraphs(root) for node in run if node.text.strip()),
    ]
    if all(not hidden.isdisjoint((node, *node.ancestors)) for node in contents):
        # Some sites hide the whole article until a script shows it.
        for element in root.iter_elements(include_self=True):
            if clutter.is_hidden(element):
                for name in {"class", "hidden", "style"}.intersection(element.attrs):
                    del element.attrs[name]
        unseen = _outermost_unseen(root)
    for element in unseen:
        element.decompose()


def _outermost_unseen(root: Element) -> list[Element]:
    # A drawing or formula is described from parts that are not shown themselves, such as its <title>.
    found = outermost(root, lambda element: element.tag in ("svg", "math") or _is_unseen(element))
    return list(filter(_is_unseen, found))


def _is_unseen(element: Element) -> bool:
    if element.tag == "img":
        return not picture_source(attributes(element))
    return clutter.is_hidden(element) or clutter.is_share_button(element)


def adds_something(page: Element, feed: Element) -> bool:
    """A page with less text than its feed is a paywall or a consent form, unless it has a picture to show."""
    return len(wording_of(page)) > len(wording_of(feed)) or bool(_media_keys(page) - _media_keys(feed))


def merge(page: Element, feed: Element, addresses: tuple[str, ...]) -> str:
    """`addresses` are those of the page, before and after redirects."""
    own_links = set(map(link_key, addresses))
    links = {link_key(attribute(link, "href")) for link in page.select("a[href]")}
    known = _Page(_wording_outside_media(page), links | own_links, own_links)
    shortened = {node: text for run in paragraphs(feed) for node, text in _without_repeats(run, known).items()}
    repeated_media = _repeated_media(page, feed)
    above: dict[int, str | None] = {}
    below: dict[int, str | None] = {}
    part = above
    for position, node in enumerate(feed.descendants):
        if node in repeated_media:
            continue
        if node in shortened:
            part = below
        if isinstance(node, Text):
            part[position] = shortened.get(node, node.text)
        elif node.matches(_MEDIA):
            part[position] = None
    return "<hr>".join(filter(None, (_only(feed, above), page.inner_html, _only(feed, below))))


def _wording_outside_media(page: Element) -> Wording:
    """The text inside a player is a fallback, which a mail seldom shows."""
    return wording_of(copy.deepcopy(page).remove(_MEDIA))


def _without_repeats(run: list[Text], page: _Page) -> dict[Node, str]:
    """Return the new text for those of a paragraph's text nodes that lose some."""
    targets = [link_key(link_around(node)) for node in run]
    repeated = _repeated_characters(run, targets, page)
    shortened: dict[Node, str] = {}
    start = 0
    for node, target in zip(run, targets, strict=True):
        text = node.text
        cuts = repeated[start : start + len(text)]
        start += len(text)
        # A link that the page lacks stays, even if its words are there.
        if any(cuts) and (not target or target in page.links):
            shortened[node] = "".join(character for character, cut in zip(text, cuts, strict=True) if not cut)
    return shortened


def _repeated_characters(run: list[Text], targets: list[str], page: _Page) -> list[bool]:
    # A closing link to the article says "Read more" in some language, and goes if the sentence before it does.
    end = len(run)
    while end and (targets[end - 1] in page.own_links or not letters(run[end - 1].text)):
        end -= 1
    if page.own_links.isdisjoint(targets[end:]):
        end = len(run)
    pieces = sentences(joined_text(run[:end]))
    found: list[bool] = []
    for index, piece in enumerate(pieces):
        # The stump of a teaser's last sentence is recognised by following on from the sentence before.
        follows = index > 0 and found[-1] and (not letters(piece) or page.wording.has(pieces[index - 1] + piece))
        found.append(follows or page.wording.has(piece))
    repeated = [is_found for piece, is_found in zip(pieces, found, strict=True) for _ in piece]
    is_code = run[0].closest("pre")
    # Cutting a few words out of a paragraph, or any out of code, would garble what is left.
    if sum(repeated) < (len(repeated) if is_code else min(len(repeated) / 2, _WORTH_CUTTING)):
        return []
    return repeated + [not found or found[-1]] * len(joined_text(run[end:]))


def _repeated_media(page: Element, feed: Element) -> set[Node]:
    """Return all nodes of the feed's pictures and players that the page has too. Hover text moves to the page's."""
    twins = {key: each for each in page.select(_MEDIA) if not _is_fallback(each) for key in _keys_of(each)}
    repeated: set[Node] = set()
    for element in feed.select(_MEDIA):
        if keys := _keys_of(element) & twins.keys():
            repeated.update((element, *element.descendants))
            if title := attribute(element, "title"):
                twins[min(keys)].attrs["title"] = title
    return repeated


def _is_fallback(media: Element) -> bool:
    return media.tag == "img" and any(parent.matches(_MEDIA) for parent in media.ancestors)


def _media_keys(root: Element) -> set[str]:
    return {key for element in root.select(_MEDIA) for key in _keys_of(element)}


def _keys_of(media: Element) -> set[str]:
    """Return keys that the copies of one file share, in whatever size and from whichever host."""
    # A lazy picture's `src` is a placeholder that other pictures share.
    is_lazy = any(name.startswith("data-") and "src" in name for name in media.attrs)
    skipped = {attribute(media, "poster"), attribute(media, "src") if is_lazy else ""}
    addresses = [address for part in (media, *media.select("source")) for address in addresses_of(part)]
    keys = set()
    for address in filter(is_web, [address for address in addresses if address not in skipped] or addresses):
        picture = _PICTURE_PATH.fullmatch(urlsplit(address).path)
        keys.add(picture[1] if picture else file_key(address))
    return keys


def _only(feed: Element, kept: Mapping[int, str | None]) -> str:
    """Return the feed's HTML with only these media and texts, which are given by their position in the tree."""
    rest = copy.deepcopy(feed)
    nodes = list(rest.descendants)
    needed: set[Node] = set()
    for position, text in kept.items():
        if text is None or text.strip():
            needed.update((nodes[position], *nodes[position].ancestors))
    if not needed:
        return ""
    for position, node in reversed(list(enumerate(nodes))):
        if isinstance(node, Text):
            node.data = kept.get(position) or ""
        elif node not in needed and not _holds_a_place(node, needed):
            node.decompose()
    _drop_spare_breaks(rest)
    return f"<div>{rest.inner_html}</div>"


def _holds_a_place(node: Node, needed: set[Node]) -> bool:
    """Return whether an element without text still matters to the one around it."""
    return node.matches("br, td, th, source") and node.parent in needed


def _drop_spare_breaks(root: Element) -> None:
    """The lines that were cut leave their breaks behind."""
    breaks = 2
    for node in list(root.descendants):
        if node.matches("br"):
            breaks += 1
            if breaks > 2:
                node.decompose()
        elif node.matches(_MEDIA) or (isinstance(node, Text) and node.text.strip()):
            breaks = 0
