"""Finds the article in a web page.

trafilatura tells an article's text from the rest well, but its HTML loses links, captions and inline code. So only its
plain text is used, to find the element that holds that text. The element keeps the page's own markup.
"""

import re
from collections import Counter
from typing import NamedTuple

from turbohtml import Element, Node, Text

from rss2imap.errors import Error
from rss2imap.fulltext.wording import Wording, joined_text, letters, paragraphs, sentences
from rss2imap.markup.dom import ancestors, attribute, body_of, link_around, outermost

NEEDS_EXTRA = 'full_text needs the "fulltext" extra; see "Install" in the README'
# Losing a part of the article is worse than showing something else too, so other text counts for less.
_COST_OF_OTHER_TEXT = 0.3
_CONTAINERS = frozenset({"article", "body", "center", "div", "form", "main", "section", "td"})
_FURNITURE_TAGS = frozenset({"aside", "dialog", "footer", "form", "nav"})
_FURNITURE_NAME = re.compile(
    r"(?<![a-z])(?:ads?|advert\w*|banner|breadcrumbs?|comments?|consent|cookies?|disqus|menu|nav|navbar|navigation|"
    r"newsletter|pager|pagination|promo|related|share|sharedaddy|sharing|sidebar|social|subscribe|tags)(?![a-z])"
)
_CONTENT_NAME = re.compile(r"note|admonition|callout|embed")
_CONTENT_TAGS = frozenset({"blockquote", "code", "figure", "pre"})


class _Letters(NamedTuple):
    """How many letters each element holds."""

    article: Counter[Node]
    other: Counter[Node]
    linked: Counter[Node]


def article_in(root: Element) -> list[Element]:
    """Return the elements that make up the article, and take the site's furniture out of them."""
    body = body_of(root)
    runs = paragraphs(body)
    # trafilatura puts bars between the cells of a table.
    counts = _count(body, runs, Wording(re.split(r"[\n|]", _article_text(root))))
    if not counts.article[body]:
        raise Error("the page has no article")
    main = _main_element(body, counts)
    for element in outermost(main, lambda element: _is_furniture(element, counts)):
        element.decompose()
    return [*_lead_figures(main), main]


def drop_headline(root: Element, title: str) -> None:
    """Take out the heading that repeats the title, because the mail has its own."""
    wanted = letters(title)
    for heading in root.select("h1, h2, h3")[:3]:
        written = letters(heading.text)
        # A feed's title often has the site's name added.
        if written and written in wanted and 2 * len(written) > len(wanted) and heading.select_one("img") is None:
            heading.decompose()
            return


def _article_text(root: Element) -> str:
    try:
        import trafilatura
    except ImportError:
        raise Error(NEEDS_EXTRA) from None
    return trafilatura.extract(root.html, include_comments=False) or ""


def _count(body: Element, runs: list[list[Text]], article: Wording) -> _Letters:
    counts = _Letters(Counter(), Counter(), Counter())
    for run in runs:
        text = joined_text(run)
        found = sum(len(letters(sentence)) for sentence in sentences(text) if article.has(sentence))
        in_article = 2 * found >= len(letters(text))
        # A line that is only a link proves nothing, since a table of contents repeats the article's headings.
        if in_article and all(link_around(node) for node in run if letters(node.text)):
            continue
        for piece in run:
            (counts.article if in_article else counts.other)[piece] = len(letters(piece.text))
    # Going backwards visits every node before its parent.
    for node in reversed([body, *body.descendants]):
        if node.matches("a"):
            counts.linked[node] = counts.article[node] + counts.other[node]
        if (parent := node.parent) is not None:
            for count in counts:
                count[parent] += count[node]
    return counts


def _main_element(body: Element, counts: _Letters) -> Element:
    def score(element: Element) -> float:
        return counts.article[element] - _COST_OF_OTHER_TEXT * counts.other[element]

    # Of elements with the same text, the innermost comes first and so wins.
    best = max(reversed(list(body.iter_elements(include_self=True))), key=score)
    # A lone paragraph or list is not the whole article, whose pictures stand beside it.
    return next(element for element in (best, *ancestors(best)) if element.tag in _CONTAINERS)


def _is_furniture(element: Element, counts: _Letters) -> bool:
    """Only what holds none of the article's text can be furniture, whatever its name says."""
    if counts.article[element] or element.tag not in _CONTAINERS | _FURNITURE_TAGS | {"header", "ul"}:
        return False
    names = " ".join(attribute(element, name) for name in ("class", "id", "role")).lower()
    if _CONTENT_NAME.search(names) or any(parent.tag in _CONTENT_TAGS for parent in ancestors(element)):
        return False
    if element.tag in _FURNITURE_TAGS or _FURNITURE_NAME.search(names):
        return True
    # A box of links is a menu. A bare list of them may well be the article's sources.
    mostly_links = counts.linked[element] > 0.8 * counts.other[element]
    is_box = element.tag in ("div", "header") and element.select_one("p, pre, table, figure, img, iframe") is None
    return mostly_links and is_box and len(element.select("a")) > 2


def _lead_figures(main: Element) -> list[Element]:
    """Many sites put the main picture in the <article> but above the element that holds the text."""
    article = next((element for element in (main, *ancestors(main)) if element.tag == "article"), main)
    parts = outermost(article, lambda part: part == main or part.tag in _FURNITURE_TAGS | {"figure"})
    return [part for part in parts[: parts.index(main)] if part.tag == "figure"] if main in parts else []
