"""Made-up articles and the feeds that carry them."""

import random
import time
from email.utils import formatdate
from xml.sax.saxutils import escape, quoteattr

NOW = int(time.time())
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def prose(seed, length):
    rng = random.Random(repr(seed))
    return " ".join("".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))) for _ in range(length))


def post(number, **changes):
    """A higher number is a later post. None leaves a field out; `plus` is added to the body."""
    fields = {
        "guid": f"post-{number}",
        "link": f"https://journal.example/{number}",
        "title": f"No {number} {prose(('title', number), 5)}",
        "body": f"<p>{prose(number, 60)}</p>",
        "date": NOW - 40 * 3600 + number * 10,
    } | changes
    if plus := fields.pop("plus", None):
        fields["body"] += f"<p>{plus}</p>"
    return fields


def rss(posts, title="Journal", channel=""):
    def item(fields):
        names = {"link": "link", "title": "title", "body": "description", "tag": "category", "author": "author"}
        xml = [f"<{tag}>{escape(fields[key])}</{tag}>" for key, tag in names.items() if fields.get(key)]
        if fields.get("guid"):
            xml.append(f'<guid isPermaLink="false">{escape(fields["guid"])}</guid>')
        if fields.get("date"):
            xml.append(f"<pubDate>{formatdate(fields['date'], usegmt=True)}</pubDate>")
        if fields.get("audio"):
            xml.append(f'<enclosure url={quoteattr(fields["audio"])} type="audio/mpeg" length="5000"/>')
        return f"<item>{''.join(xml)}{fields.get('xml', '')}</item>\n"

    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/" '
        'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:dc="http://purl.org/dc/elements/1.1/" '
        'xmlns:content="http://purl.org/rss/1.0/modules/content/">'
        f"<channel><title>{escape(title)}</title><link>https://journal.example/</link>{channel}\n"
        f"{''.join(map(item, posts))}</channel></rss>"
    ).encode()


def titles(posts):
    return sorted(each["title"] for each in posts)


def subjects(mail):
    return sorted(each.subject for each in mail)
