"""Tells a page's content from its menus and margins, which list links too but are not what the page is for."""

from rss2imap.markup import tags
from rss2imap.markup.dom import Node, ancestors, attribute
from rss2imap.scrape.elements import text_of, words_in

_NAVIGATION = tags.names(
    "nav navbar navigation menu menubar submenu megamenu dropdown flyout breadcrumb breadcrumbs pagination pager toc"
)
_MARGINS = tags.names(
    "aside sidebar complementary footer contentinfo related recommended popular trending blogroll comments sponsors"
)
# A class with one of these words describes its element, as "has-sidebar" and "tag-menu" do, and does not name it.
_DESCRIBING = tags.names("skip has with no without is layout tag category")


class Regions:
    def __init__(self, body: Node) -> None:
        self._text_length = len(text_of(body))
        self._roles: dict[int, set[str]] = {}

    def is_navigation(self, node: Node) -> bool:
        return any(not _NAVIGATION.isdisjoint(self._roles_of(each)) for each in ancestors(node))

    def is_margin(self, node: Node) -> bool:
        return any(not _MARGINS.isdisjoint(self._roles_of(each)) for each in (node, *ancestors(node)))

    def _roles_of(self, element: Node) -> set[str]:
        if element.mem_id not in self._roles:
            roles = _named_roles(element) if element.is_element_node else set()
            self._roles[element.mem_id] = set() if roles and self._is_the_content(element) else roles
        return self._roles[element.mem_id]

    def _is_the_content(self, element: Node) -> bool:
        """Names mislead, as in a wrapper called "menu-left". The content has most of the text, not all links."""
        if element.tag in ("html", "body") or element.css_matches("main, [role=main]"):
            return True
        length = len(text_of(element))
        if element.tag in ("nav", "footer") or 2 * length < self._text_length:
            return False
        return (
            element.css_matches("article, time") or sum(len(text_of(link)) for link in element.css("a")) < 0.75 * length
        )


def _named_roles(element: Node) -> set[str]:
    names = [element.tag or "", attribute(element, "id"), attribute(element, "role")]
    names += attribute(element, "class").split()[:50]
    words = {word for name in map(words_in, names) if _DESCRIBING.isdisjoint(name) for word in name}
    return words & (_NAVIGATION | _MARGINS)
