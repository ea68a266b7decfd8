"""Rewrites a publisher's tree into one that a mail can show: few tags, absolute addresses, and nothing lost."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal
from urllib.parse import unquote

from rss2imap.markup import clutter, tags
from rss2imap.markup.formula import formula_text
from rss2imap.markup.linebreaks import with_line_breaks
from rss2imap.markup.media import drawing_text, player_link
from rss2imap.markup.pictures import INLINE_PICTURE, is_meant_to_be_seen, picture_source
from rss2imap.markup.scan import text_of
from rss2imap.markup.tree import Element
from rss2imap.markup.visibility import conceals_contents
from rss2imap.urls import absolute, absolute_link, direct_link, without_trackers

ATTRIBUTES = {
    "*": {"dir", "lang", "id"},
    "a": {"href", "title"},
    "abbr": {"title"},
    "img": {"src", "alt", "title", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_COPIED = {tag: (names | ATTRIBUTES["*"]) - {"id", "href"} for tag, names in ATTRIBUTES.items()}
_MEANINGFUL_WHEN_EMPTY = frozenset(("br", "hr", "td", "th", "tr", "div", "li", "wbr"))
_COMIC_TEXT = 600  # characters
_ICON_WIDTH = 48  # pixels
_MAX_ADDED_CHARACTERS = 20 << 20
_LONGEST_ORIGIN = 100  # characters
Node = Element | str


def mend(root: Element, base: str, pictures: bool = True) -> Element:
    """Returns a new tree. `base` is what relative addresses start from, and is usually the article's own link."""
    mended = _Mender(root, base, pictures, skip_hidden=True).mended()
    # Some sites hide the whole article until a script shows it.
    return mended if mended.children else _Mender(root, base, pictures, skip_hidden=False).mended()


class _Mender:
    def __init__(self, root: Element, base: str, pictures: bool, skip_hidden: bool) -> None:
        self._root, self._base, self._pictures, self._skip_hidden = with_line_breaks(root), base, pictures, skip_hidden
        self._last_picture: tuple[str, dict[str, str]] | None = None  # forgotten at the next text, cell or list item
        self._open_tables = 0
        elements = list(self._root.descendants())
        if len(base) * len(elements) > _MAX_ADDED_CHARACTERS:  # Each relative address would repeat the long base.
            self._base = absolute("/", base[:_LONGEST_ORIGIN])
        self._share_links = clutter.share_links(self._root, (each for each in elements if each.tag == "a"))
        self._hidden_pixels = set(_hidden_pixels(self._root))
        names = {_name_of(each) for each in elements if "id" in each.attributes or "name" in each.attributes} - {""}
        links = (each.attributes.get("href", "") for each in elements if each.tag == "a") if names else ()
        # Footnotes link to places in the body itself. Those get new names, which cannot clash with a webmail's own.
        targets = dict.fromkeys(name for link in links if (name := self._own_fragment(link)) in names)
        self._anchors = {name: f"note-{number}" for number, name in enumerate(targets, 1)}
        self._is_comic = _is_comic(root) if any("title" in each.attributes for each in elements) else False

    def mended(self) -> Element:
        nodes = self._children(self._root)
        while nodes and _is_blank(nodes[-1]):
            nodes.pop()
        return Element("", {}, *nodes)

    def _children(self, element: Element) -> list[Node]:
        nodes: list[Node] = []
        for child in element.children:
            if isinstance(child, str):
                if len(nodes) == 1 and element.tag in ("", "p", "div") and child.strip() and _is_lead_picture(nodes[0]):
                    # On the site, the text flows around it. Without the site's styles it would start at its foot.
                    nodes.append(Element("br"))
                if self._last_picture and child.strip():
                    self._last_picture = None
                nodes.append(child)
            else:
                nodes += self._element(child)
        return nodes

    def _element(self, element: Element) -> list[Node]:
        tag = element.tag
        if tag in tags.NOT_SHOWN or (self._skip_hidden and clutter.is_hidden(element)):
            return []
        if element.attributes and (element in self._share_links or clutter.is_share_button(element)):
            return []
        if tag in ("img", "image"):
            return [] if element in self._hidden_pixels else self._picture(element.attributes)
        if tag in tags.KEPT_INLINE or tag in tags.BLOCKS:
            return self._kept(element)
        if tag in ("iframe", "video", "audio", "embed", "object"):
            return self._player(element)
        if tag == "math" or tag.endswith(":math"):
            formula = formula_text(element)
            return [Element("p", {}, formula)] if element.attributes.get("display") == "block" else [formula]
        if tag == "svg":
            return [" ", Element("em", {}, text), " "] if (text := drawing_text(element)) else []
        if tag == "noscript" and self._last_picture:
            # Whatever its attributes, the same picture in here is a twin.
            self._last_picture = (self._last_picture[0], {})
        if tag == "button" and clutter.is_control(element):
            return [node for picture in element.find_all("img") for node in self._element(picture)]
        return self._children(element)

    def _kept(self, element: Element) -> list[Node]:
        tag = element.tag
        # Outside a table, a parser would drop a cell's tags and run its text into the next.
        if tag in tags.OTHER_BLOCKS or (tag in tags.TABLE_PARTS and not self._open_tables):
            tag = "div"
        if element.tag in ("td", "th", "li"):
            self._last_picture = None
        self._open_tables += tag == "table"
        children = self._children(element)
        self._open_tables -= tag == "table"

        attributes = {}
        if element.attributes:
            copied = _COPIED.get(tag, _COPIED["*"])
            attributes = {name: value for name, value in element.attributes.items() if name in copied}
            if self._anchors and (anchor := self._anchors.get(_name_of(element))):
                attributes["id"] = anchor
            if tag == "a" and (address := self._link(element.attributes.get("href"))):
                attributes = {"href": address} | attributes
        if "id" not in attributes and tag not in _MEANINGFUL_WHEN_EMPTY and all(map(_is_blank, children)):
            # What is left may be all that keeps two words apart.
            return [Element("div")] if tag in tags.BLOCKS else children
        return children if tag == "span" and not attributes else [Element(tag, attributes, *children)]

    def _link(self, written: str | None) -> str:
        if written is None:
            return ""
        if self._anchors and (anchor := self._anchors.get(self._own_fragment(written))):
            return f"#{anchor}"
        return direct_link(absolute_link(written, self._base))

    def _own_fragment(self, link: str) -> str:
        """Returns the fragment of a link that leads to this same article, or "" for any other link."""
        page, _, fragment = link.strip().partition("#")
        fragment = unquote(fragment)
        if not fragment or not page:
            return fragment
        own_page = without_trackers(self._base).partition("#")[0]
        return fragment if absolute(page, self._base).rstrip("/") == own_page.rstrip("/") else ""

    def _picture(self, attributes: dict[str, str]) -> list[Node]:
        written = picture_source(attributes)
        source = written if INLINE_PICTURE.fullmatch(written) else without_trackers(absolute(written, self._base))
        alt, title = attributes.get("alt", ""), attributes.get("title", "").strip()
        if alt and re.search(r"\b(?:emoji|wp-smiley)\b", attributes.get("class", "")):
            return [alt]
        if not source:
            # An address that no client can load leaves its description. A tracking pixel leaves nothing.
            return [f"[{alt}]"] if written and alt else []
        # A lazily loaded or featured picture often has a twin beside it. One written the same way is a row of icons.
        if self._last_picture and source == self._last_picture[0] and attributes != self._last_picture[1]:
            return []
        self._last_picture = (source, attributes)

        nodes: list[Node] = []
        if self._pictures:
            width = attributes.get("width", "") if written == attributes.get("src") else ""
            kept = {"src": source, "alt": alt, "title": title, "width": width if width.isdecimal() else ""}
            nodes.append(Element("img", {name: value for name, value in kept.items() if value}))
        elif alt:
            nodes.append(f"[{alt}]")
        if self._is_comic and " " in title:
            # Nobody can hover on a phone.
            nodes += [Element("br"), Element("small", {}, Element("em", {}, title))]
        return nodes

    def _player(self, element: Element) -> list[Node]:
        """What is inside a player is only its fallback, and is shown if the player itself names nothing."""
        link = player_link(element, self._base)
        if not link:
            return [] if element.tag == "iframe" else self._children(element)
        poster = self._picture({"src": element.attributes["poster"]}) if "poster" in element.attributes else []
        return [*poster, link]


def _hidden_pixels(element: Element, box: Literal["seen", "with text", "bare"] = "seen") -> Iterator[Element]:
    """An unseen box may be waiting to fade in or unfold, so its real pictures stay. Text makes that likelier."""
    for child in element.children:
        if isinstance(child, str):
            continue
        if child.tag in ("img", "image"):
            if box != "seen" and not is_meant_to_be_seen(child.attributes, is_beside_text=box == "with text"):
                yield child
        elif box != "bare" and child.attributes and conceals_contents(child.attributes):
            yield from _hidden_pixels(child, "with text" if child.text().strip() else "bare")
        elif child.children:
            yield from _hidden_pixels(child, box)


def _is_comic(root: Element) -> bool:
    """A comic is a few pictures with little text. Full text comes below a rule, and does not count."""
    above_rule = Element("", {}, *takewhile(lambda node: isinstance(node, str) or node.tag != "hr", root.children))
    return 0 < len(list(above_rule.find_all("img"))) <= 3 and len(text_of(above_rule)) < _COMIC_TEXT


def _is_lead_picture(node: Node) -> bool:
    if isinstance(node, Element) and node.tag == "a" and len(node.children) == 1:
        node = node.children[0]
    if not isinstance(node, Element) or node.tag != "img":
        return False
    width = node.attributes.get("width", "")[:6]
    return not width or int(width) > _ICON_WIDTH


def _name_of(element: Element) -> str:
    """Escapes are decoded, as in the links that it is compared with."""
    return unquote(element.attributes.get("id") or (element.attributes.get("name", "") if element.tag == "a" else ""))


def _is_blank(node: Node) -> bool:
    if isinstance(node, str):
        return not node.strip()
    return node.tag in ("br", "div") and "id" not in node.attributes and all(map(_is_blank, node.children))
