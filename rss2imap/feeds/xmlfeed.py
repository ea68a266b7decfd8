"""Parses RSS and Atom with feedparser, a few items at a time."""

import re
from collections.abc import Sequence
from typing import Any

from rss2imap.feeds import dates, fields, limits, xmlparser
from rss2imap.feeds.fields import Channel
from rss2imap.feeds.split import Pieces
from rss2imap.feeds.xmlmedia import media_in, recording_descriptions
from rss2imap.feeds.xmlparser import links_of, text_of
from rss2imap.markup import scan
from rss2imap.markup.mend import mend
from rss2imap.markup.scan import attributes_of, from_plain, opening_text, visible_text
from rss2imap.markup.tree import Element, parse, to_html
from rss2imap.model import Item
from rss2imap.text import unescape_entities, words_of
from rss2imap.urls import absolute

_PLAIN_GUID = re.compile(r"""[^&<>"'\x80-\U0010ffff]*""")
_ADDRESS = re.compile(r"^https?://.+")
_TEXT_TYPE = re.compile(r"text/|.*xml$|[^/]*$")


def read_channel(pieces: Pieces, url: str) -> Channel:
    # What a feed says of itself comes first. A long head goes on with such things as RSS 1.0's list of the items.
    head = limits.start_of_head(pieces.head)
    feed = (xmlparser.parse_strictly(head) or xmlparser.parse_mended(head)).feeddata
    site = absolute(feed.get("link", ""), url)
    return Channel(
        title=_title(feed),
        site=site,
        base=url or site,
        author=_author(feed) if pieces.closing.lower().endswith(b"feed>") else "",  # Only Atom entries inherit it.
        language=text_of(feed, "language")[: fields.MAX_LANGUAGE],
        ttl=60 * fields.whole_number(feed.get("ttl")),
        art=text_of(feed, "itunes_art"),
    )


def read_items(pieces: Pieces, chunks: Sequence[bytes | memoryview], channel: Channel) -> list[Item | None]:
    """Return one result for each chunk, with None for an item that has nothing to show.

    Raise ValueError if one of several chunks is ill-formed, since the lenient parser would read the others differently.
    """
    xml = b"".join((pieces.opening, *(_with_cdata_closed(bytes(chunk)) for chunk in chunks), pieces.closing))
    parsed = xmlparser.parse_strictly(xml)
    if not parsed and len(chunks) == 1:
        return [_ill_formed_item(xml, channel)]
    if not parsed or len(parsed.entries) != len(chunks):
        raise ValueError("ill-formed")
    return [_item(dict(entry), channel) for entry in parsed.entries]  # A plain dict is much quicker to read.


def _ill_formed_item(xml: bytes, channel: Channel) -> Item | None:
    entries = xmlparser.parse_mended(xml).entries
    if len(entries) != 1:
        raise ValueError("ill-formed")
    item = _item(dict(entries[0]), channel)
    # A guid must never change, so mending must not reach into one that was written with entities or an "&".
    if item and not _PLAIN_GUID.fullmatch(item.guid):
        return item._replace(guid=fields.guid_text(xmlparser.unmended_guid(xml)) or item.guid)
    return item


def _item(entry: Any, channel: Channel) -> Item | None:
    link = _link(entry, channel.base)
    body, declared_base = _body(entry)
    base = absolute(declared_base, channel.base) or absolute(link, "") or channel.site or channel.base
    written_dates = (text_of(entry, name) for name in ("published", "created", "dc_date"))
    timestamps = (dates.timestamp(date, channel.language) for date in written_dates if date)
    updated = dates.timestamp(text_of(entry, "updated"), channel.language)
    published = next(filter(None, timestamps), updated)
    replies = (each.get("href", "") for each in links_of(entry, "replies") if "html" in each.get("type", ""))
    return fields.finished(
        Item(
            guid=text_of(entry, "id"),
            link=link,
            title=_title(entry) or _media_title(entry, body),
            body=body,
            base=base,
            author=_author(entry) or _author(entry.get("source", {})) or channel.author,
            published=published,
            updated=None if updated == published else updated,
            tags=tuple(tag.get("label") or tag.get("term") or "" for tag in entry.get("tags", ())),
            media=tuple(media_in(entry, base, body, channel.art)),
            comments=absolute(text_of(entry, "comments") or next(replies, ""), base),
            full_text=_full_text(entry, body),
        )
    )


def _with_cdata_closed(chunk: bytes) -> bytes:
    """Close the last CDATA section if it is left open, because the parser would drop its text."""
    start = chunk.rfind(b"<![CDATA[")
    if start < 0 or start <= chunk.rfind(b"]]>"):
        return chunk
    element = re.search(rb"<([\w:]+)[^<>]*>\s*$", chunk[:start][-200:])
    if not element:
        return chunk
    end_tag = b"</" + element[1] + b">"
    text, _, rest = chunk[start:].partition(end_tag)
    return chunk[:start] + text + b"]]>" + end_tag + rest


def _is_html(detail: Any) -> bool:
    return "html" in detail.get("type", "")


def _title(entry: Any) -> str:
    return fields.title_text(text_of(entry, "title"), _is_html(entry.get("title_detail", {})))


def _media_title(entry: Any, body: str) -> str:
    """A title inside one media file names that file, so it serves only for an item that is nothing else."""
    titles = [text_of(entry, "media_title")]
    if not body:
        titles += [element.title for element in entry.get("media_elements", ())]
    return fields.title_text(next(filter(None, titles), ""), is_html=True)


def _link(entry: Any, base: str) -> str:
    alternates = sorted(links_of(entry, "alternate"), key=lambda link: not _is_html(link))
    written = [text_of(entry, "feedburner_origlink"), *(link["href"] for link in alternates)]
    # feedparser fills in a missing link from the id, which is an address only if it looks like one.
    written += _ADDRESS.findall(text_of(entry, "link"))
    return fields.best_link(written, base)


def _author(entry: Any) -> str:
    if "authors" not in entry and "itunes_author" not in entry:
        return ""
    names = [person.get("name") or person.get("email", "") for person in entry.get("authors", ())]
    return fields.author_names(names) or fields.author_names([text_of(entry, "itunes_author")])


def _body(entry: Any) -> tuple[str, str]:
    """Return the fullest of the item's texts as HTML, with the media that only the other has, and its xml:base."""
    details = [*entry.get("content", ()), *filter(None, [entry.get("summary_detail")])]
    texts = [
        (fields.body_html(detail["value"], _is_html(detail)), detail.get("base") or "")
        for detail in details
        if detail.get("value") and _TEXT_TYPE.match(detail.get("type", ""))
    ]
    body, base = texts[0] if texts else ("", "")
    if len(texts) > 1 and _is_fuller(texts[-1][0], body):
        summary = _after_illustrated(body, texts[-1][0])
        return _media_only_in(body, summary) + summary, texts[-1][1]
    if body:
        return body, base
    others = ("nested_description", "itunes_summary", "media_description", "inner_media_description", "itunes_subtitle")
    stand_ins = (*(text_of(entry, name) for name in others), *recording_descriptions(entry))
    return _unlabelled(next(filter(None, stand_ins), "")), ""


def _full_text(entry: Any, body: str) -> str:
    """Return the text of a full-text element if it adds to the body. A body that it does not repeat comes first."""
    full_text = _unlabelled(text_of(entry, "full_text"))
    if not full_text or not _is_fuller(full_text, body):
        return ""
    opening = b" ".join(words_of(opening_text(body, 50)[:50]))
    repeats_body = opening in b" ".join(words_of(visible_text(full_text)))
    return _after_illustrated(body, full_text) if repeats_body else f"<div>{body}</div>{full_text}"


def _unlabelled(value: str) -> str:
    """Publishers write HTML's entities even where they use none of its tags."""
    return value if fields.looks_like_html(value) else from_plain(unescape_entities(value))


def _is_fuller(candidate: str, body: str) -> bool:
    if candidate == body:
        return False
    length = len(visible_text(candidate))
    # The start of a long body is enough to judge by. One that is hidden as a whole is shown all the same.
    shown = opening_text(body, length) or scan.text_of(mend(parse(body), ""))
    return len(shown) * 1.2 < length


def _after_illustrated(shorter: str, fuller: str) -> str:
    """Return the fuller text, after the whole shorter one if only that has pictures."""
    return shorter + fuller if "<img" in shorter and "<img" not in fuller else fuller


def _media_only_in(content: str, summary: str) -> str:
    """Return the content's players and pictures that the summary lacks."""
    if summary.startswith(content):
        return ""
    shown = {attributes.get("src") for attributes in attributes_of(summary, *fields.MEDIA_TAGS, "source")}
    missing = [each for each in parse(content).find_all(*fields.MEDIA_TAGS) if _source_of(each) not in shown]
    return to_html(Element("", {}, *missing))


def _source_of(media: Element) -> str:
    return next(filter(None, (each.attributes.get("src") for each in (media, *media.find_all("source")))), "")
