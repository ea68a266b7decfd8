"""The keys under which rss2email may have recorded an item as seen."""

import hashlib
import io

import feedparser


def rss2email_keys(item_document: bytes, feed_url: str) -> list[str]:
    """Return every key that rss2email may have used for the item, since its settings decide which.

    The item is parsed as rss2email parses it, with feedparser's sanitizing on.
    """
    headers = {"content-location": feed_url, "content-type": "application/xml"}
    keys = []
    try:
        entries = feedparser.parse(io.BytesIO(item_document), response_headers=headers).entries
    except Exception:  # rss2email could not have read it either.
        return []
    for entry in entries[:1]:
        details = [*entry.get("content", ()), *filter(None, [entry.get("summary_detail")])]
        texts = [detail["value"].strip() or entry.get("link") or entry.get("title", "") for detail in details]
        for text in texts or [entry.get("link") or entry.get("title", "")]:
            keys.append(hashlib.sha1(text.encode("unicode-escape")).hexdigest())
        keys += [entry.get("id", ""), entry.get("link", "")]
    return list(filter(None, keys))
