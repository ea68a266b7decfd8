"""Reads what a page says about itself in JSON-LD, with the vocabulary of schema.org."""

import html
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from turbohtml import Element

from rss2imap.scrape.entry import Entry
from rss2imap.text import one_line, unescape_entities
from rss2imap.urls import absolute

Thing = dict[str, Any]
_CONTAINERS = ("@graph", "mainEntity", "hasPart", "blogPost", "blogPosts", "itemListElement")
_POSTS = ("Article", "Posting", "Report", "Episode", "VideoObject", "Recipe", "Event", "Review")
_MAX_DEPTH = 6


def entries_in(root: Element, base: str) -> list[Entry]:
    """Returns the posts that the page describes, which may include the page itself."""
    entries = []
    for script in root.select('script[type*="ld+json" i]'):
        with suppress(ValueError, RecursionError):
            entries += [_entry(post, base) for post in _posts(json.loads(script.text, strict=False), 0)]
    return entries


def _posts(value: object, depth: int) -> Iterator[Thing]:
    if depth > _MAX_DEPTH:
        return
    for thing in value if isinstance(value, list) else [value]:
        if not isinstance(thing, dict):
            continue
        kind = _text(thing.get("@type"))
        if kind == "ListItem":
            item = thing.get("item")
            merged = thing | (item if isinstance(item, dict) else {"url": item or thing.get("url")})
            if "Navigation" not in _text(merged.get("@type")):
                yield merged
        elif kind.endswith(_POSTS):
            yield thing
        elif kind != "BreadcrumbList":
            for name in _CONTAINERS:
                yield from _posts(thing.get(name), depth + 1)


def _entry(post: Thing, base: str) -> Entry:
    link = _text(post.get("url")) or _text(post.get("mainEntityOfPage"), "@id") or _text(post.get("@id"))
    date = _text(post.get("datePublished") or post.get("uploadDate") or post.get("dateCreated"))
    description = _text(post.get("description"))
    return Entry(
        title=_text(post.get("headline") or post.get("name")),
        link=absolute(link, base),
        date=date,
        summary=f"<p>{html.escape(description, quote=False)}</p>" if description else "",
        picture=absolute(_text(post.get("image") or post.get("thumbnailUrl"), "url"), base),
        author=_text(post.get("author"), "name"),
        is_dated=bool(date),
        has_heading=_text(post.get("@type")).endswith(_POSTS),
    )


def _text(value: object, key: str = "") -> str:
    """Any value may come as a list, or as a thing that holds it under `key`."""
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get(key)
    return one_line(unescape_entities(value)) if isinstance(value, str) else ""
