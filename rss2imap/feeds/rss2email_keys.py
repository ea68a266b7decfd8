"""The keys under which rss2email may have recorded an item as seen."""

import hashlib
import io
from urllib.parse import urljoin
from xml.sax.saxutils import escape

import feedparser

from rss2imap.articles.fingerprint import guid_key
from rss2imap.model import Item


def rss2email_keys(item: Item, feed_url: str) -> list[str]:
    """Its id, which feedparser resolved as an address; its link, under trust-link; else a hash of its content."""
    keys = [item.guid, item.link]
    if item.guid and " " not in item.guid and "[" not in item.guid:
        keys.append(urljoin(feed_url, item.guid))
    if not item.guid:
        # rss2email hashed the text after feedparser had cleaned it.
        xml = f'<rss version="2.0"><channel><item><description>{escape(item.body)}</description></item></channel></rss>'
        headers = {"content-location": feed_url, "content-type": "application/xml"}
        cleaned = feedparser.parse(io.BytesIO(xml.encode()), response_headers=headers).entries[0].get("summary", "")
        contents = (cleaned.strip() or item.link or item.title, item.body.strip())
        keys += [hashlib.sha1(text.encode("unicode-escape")).hexdigest() for text in contents if text]
    return [guid_key(key) for key in keys if key]
