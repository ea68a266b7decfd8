"""An item past the limit goes as an excerpt."""

import html
import io
import json

import pytest

from rss2imap.articles.edits import Edit, weigh_edit
from rss2imap.articles.excerpt import MAX_ITEM_BYTES, is_excerpt
from rss2imap.articles.fingerprint import fingerprint
from rss2imap.articles.identity import identify
from rss2imap.feeds.document import parse
from rss2imap.markup.scan import visible_text
from rss2imap.model import Article, Item, KnownVersion, Media

TEXT = "".join(f"<p>Paragraph {number} is about the café on floor {number * 7}.</p>" for number in range(90_000))
PICTURE = f'<img src="data:image/png;base64,{"A" * MAX_ITEM_BYTES}"/>'
DETAILS = (
    "<title>Large</title><link>https://a.example/1</link><guid>one</guid><pubDate>2020-01-10</pubDate>"
    '<enclosure url="https://a.example/1.mp3" type="audio/mpeg"/>'
)


def items(document: str) -> list[Item]:
    return list(parse(io.BytesIO(document.encode())).items.values())


def rss(*entries: str) -> str:
    return "<rss><channel>" + "".join(f"<item>{each}</item>" for each in entries) + "</channel></rss>"


def described(markup: str) -> str:
    return f"<description><![CDATA[{markup}]]></description>"


def assert_is_the_excerpt(item: Item) -> None:
    assert (item.title, item.link, item.guid, item.published) == ("Large", "https://a.example/1", "one", 1578614400)
    assert item.media == (Media("https://a.example/1.mp3", "audio", enclosed=True),)
    text = visible_text(item.body)
    assert text.startswith("Paragraph 0 is about the café") and text.endswith("too large to mail.")
    assert len(item.body) < 100_000


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(lambda: described(TEXT), id="CDATA"),
        pytest.param(lambda: f"<description>{html.escape(TEXT)}</description>", id="escaped"),
        pytest.param(lambda: f'<content type="xhtml"><div>{TEXT}<title>Inner</title></div></content>', id="XHTML"),
        pytest.param(lambda: f"<description><![CDATA[{TEXT}</description>", id="CDATA left open"),
        pytest.param(lambda: described(PICTURE + TEXT[:500]), id="a picture before the text"),
        pytest.param(lambda: described(TEXT[:500] + "<div hidden>" + TEXT), id="cut inside a hidden element"),
        pytest.param(lambda: described(TEXT[:500]) + PICTURE, id="a file in an attribute"),
        pytest.param(lambda: described(TEXT[:500]) + f"<x>{'y' * 100}</x>" * 50_000, id="many elements"),
    ],
)
def test_a_large_item_keeps_the_details_that_follow_its_body(body):
    before, large, after = items(rss("<title>Before</title>", body() + DETAILS, "<title>After</title>"))
    assert_is_the_excerpt(large)
    assert (before.title, after.title) == ("Before", "After") and not is_excerpt(after)


def test_a_large_item_of_a_json_feed():
    attachment = {"url": "https://a.example/1.mp3", "mime_type": "audio/mpeg"}
    details = {"title": "Large", "url": "https://a.example/1", "id": "one", "date_published": "2020-01-10"}
    [item] = items(json.dumps({"items": [{"content_html": TEXT, **details, "attachments": [attachment]}]}))
    assert_is_the_excerpt(item)


def test_an_item_within_the_limit_is_whole():
    body = PICTURE[:-2000] + '"/>'
    assert items(rss(described(body) + DETAILS))[0].body == body


def edit(old: Item, new: Item, pruned: bool = False) -> Edit:
    stored = Article(1, "key", 0, "", 0, 0, "", old._replace(body="") if pruned else old)._replace(pruned=pruned)
    return weigh_edit(stored, fingerprint(old), new, fingerprint(new))


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize(
    "details", [DETAILS, "<title>Large</title><pubDate>2020-01-10</pubDate>"], ids=["keys", "none"]
)
@pytest.mark.parametrize("body", [lambda: TEXT, lambda: PICTURE + TEXT[:500]], ids=["text", "picture"])
def test_an_excerpt_leaves_alone_the_article_that_was_delivered_whole(body, details, pruned):
    [excerpt] = items(rss(described(body()) + details))
    whole = excerpt._replace(body=body())
    [verdict] = identify([fingerprint(excerpt)], [KnownVersion(1, fingerprint(whole))])
    assert verdict.article == 1
    assert edit(whole, excerpt, pruned) is Edit.STALE


def test_an_excerpt_is_news_if_it_has_other_or_far_more_words():
    [excerpt] = items(rss(described(TEXT) + DETAILS))
    assert edit(excerpt._replace(body="More soon."), excerpt) is Edit.REPLACES
    other = excerpt._replace(title="Other", body=" ".join(f"word{number}" for number in range(9000)))
    assert edit(other, excerpt) is Edit.OTHER_ARTICLE


def test_a_change_past_the_cut_is_no_edit():
    first, second = (items(rss(described(TEXT + more) + DETAILS))[0] for more in ("", "<p>More</p>"))
    assert fingerprint(first) == fingerprint(second)
