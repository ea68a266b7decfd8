"""Mistakes that publishers make in XML and JSON, which must cost an item none of its text."""

import json
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rss2imap.feeds.dates import timestamp
from rss2imap.markup.scan import attributes_of, visible_text
from tests.feeds.test_parse import atom_entry, items

NAMESPACES = (
    'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/" '
    'xmlns:atom="http://www.w3.org/2005/Atom" xmlns:dc="http://purl.org/dc/terms/"'
)
# Only a mistake other than an "&" needs the lenient parser.
EITHER_PARSER = pytest.mark.parametrize("mistake", ["", "<unclosed>"], ids=["strict", "lenient"])
ADDRESS = "https://a.example/?id=3&lang=en&copy=2&utm_source=rss"
LINK = "<link>https://a.example/1</link>"


def item(xml):
    (found,) = items(f'<rss version="2.0" {NAMESPACES}><channel><item>{xml}</item></channel></rss>')
    return found


@EITHER_PARSER
@pytest.mark.parametrize("address", [ADDRESS, escape(ADDRESS)])
def test_an_ampersand_stays_as_it_is_written(address, mistake):
    found = item(
        f"<title>AT&T &copy 2020 &hellip;&#8217 &amp; &no;</title><guid>{address}</guid><link>{address}</link>"
        f'<description>&lt;img src="{address}"&gt;R&D <![CDATA[&amp;lt;]]></description>{mistake}'
    )
    assert found.title == "AT&T © 2020 …’ & &no;"
    assert found.link == attributes_of(found.body, "img")[0]["src"] == ADDRESS
    assert visible_text(found.body) == "R&D &lt;"


@given(st.lists(st.from_regex(r"[a-z]{1,6}=[a-z0-9]{1,3}", fullmatch=True), min_size=2, max_size=4))
def test_a_query_reads_the_same_whether_it_is_escaped_or_not(parameters):
    address = "https://a.example/?" + "&".join(parameters)
    assert item(f"<guid>{address}</guid>").link == item(f"<guid>{escape(address)}</guid>").link == address


def test_an_html_entity_does_not_cost_the_text_around_a_summary_element():
    found = item("<description><p>A&nbsp;b</p><details><summary>More</summary> here</details></description>")
    assert visible_text(found.body) == "A b More here"


@pytest.mark.parametrize(
    "unclosed",
    [
        '<enclosure url="" length="0" type="audio/mpeg">',
        '<enclosure url="https://a.example/1.mp3" type="audio/mpeg">',
        '<media:content url="https://a.example/1.jpg"><media:content url="https://a.example/2.jpg"/>',
        '<atom:link rel="self" href="https://a.example/self">',
    ],
)
def test_an_unclosed_element_does_not_swallow_the_rest(unclosed):
    found = item(f"{unclosed}{LINK}<description>&lt;table&gt;It&amp;#8217;s here&lt;/table&gt;</description>")
    assert (found.link, visible_text(found.body)) == ("https://a.example/1", "It’s here")


def test_the_description_of_a_recording_stands_in_for_a_body():
    found = item('<media:content url="https://a.example/1.mp4"><description>Only this</description></media:content>')
    assert visible_text(found.body) == "Only this"


@pytest.mark.parametrize(
    "content",
    ['<iframe src="/new"></iframe>', '<audio><source src="/new"></audio>', '<img src="/old"><img src="/new">'],
)
def test_a_fuller_summary_gets_the_media_of_the_content(content):
    summary = '<description><![CDATA[<img src="/old">Watch this]]></description>'
    found = item(f"{summary}<content:encoded><![CDATA[{content}]]></content:encoded>")
    assert [each["src"] for each in attributes_of(found.body, "iframe", "source", "img")] == ["/new", "/old"]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param('<div class="wrapper"></div>' * 100 + "<p>{}</p>", id="after much markup"),
        pytest.param('<div style="display: none"><p>{}</p></div>', id="hidden as a whole"),
    ],
)
def test_a_teaser_does_not_replace_a_text_that_is_hard_to_find(content):
    content = content.format("The council met today, and voted.")
    teaser = "<description>The council met</description>"
    found = item(f"{LINK}{teaser}<content:encoded>{escape(content)}</content:encoded>")
    assert found.body == content


def test_a_player_alone_is_an_article():
    assert "/embed/1" in item('<description>&lt;iframe src="/embed/1"&gt;&lt;/iframe&gt;</description>').body


@pytest.mark.parametrize("teaser", ["The <a href='/c'>council</a>, meeting today, vot", "The council, meeting [...]"])
def test_a_full_text_does_not_repeat_its_teaser(teaser):
    whole = "The council, meeting today, voted. It&#8217;s done, and everyone went home."
    found = item(f"<description><![CDATA[{teaser}]]></description><full-text><![CDATA[{whole}]]></full-text>")
    assert visible_text(found.full_text) == whole.replace("&#8217;", "’")


@pytest.mark.parametrize(
    "xml",
    [
        "<link></link><guid>https://a.example/1</guid>",
        "<guid>https://a.example/1</guid><link/>",
        f"<author><name>A</name><link>https://a.example/me</link></author>{LINK}",
    ],
)
def test_the_link_is_the_items_own(xml):
    assert item(xml).link == "https://a.example/1"


@pytest.mark.parametrize("xml", ["<pubDate>{}</pubDate><atom:published/>", "<dc:date>{}</dc:date>"])
def test_the_date_is_found(xml):
    assert item(LINK + xml.format("2020-01-02T03:04:05Z")).published == 1577934245


@pytest.mark.parametrize(("written", "name"), [('Bob "Rob"', 'Bob "Rob"'), ('"Bob" &lt;bob@a.example&gt;', "Bob")])
def test_only_quotes_around_a_whole_name_go(written, name):
    assert item(f"{LINK}<dc:creator>{written}</dc:creator>").author == name


@pytest.mark.parametrize("type_", ["markdown", ""])
def test_content_of_an_unknown_type_is_plain_text(type_):
    assert atom_entry(f'<content type="{type_}">a &lt; b</content>').body == "<p>a &lt; b</p>"


def test_json_with_blank_html_and_a_comment_after_it():
    document = json.dumps({"items": [{"id": "1", "content_html": "\n", "content_text": "Words"}]})
    assert [each.body for each in items(f"{document}\n<!-- cached -->")] == ["<p>Words</p>"]


@pytest.mark.parametrize(
    ("written", "language", "meant"),
    [
        ("Mon, 05 Jan 2026 10:00:00 GMT +0100", "", "2026-01-05T09:00:00Z"),
        ("Mon, 05 Jan 2026 24:00:00 GMT", "", "2026-01-06T00:00:00Z"),
        ("2026-01-05+01:00", "", "2026-01-04T23:00:00Z"),
        ("5 listopada 2026", "hr", "2026-10-05T00:00:00Z"),
    ],
)
def test_odd_dates(written, language, meant):
    assert timestamp(written, language) == timestamp(meant) is not None


@pytest.mark.parametrize(
    ("written", "guid"),
    [
        ("https://a.example/?a=3&lang=en&p=2", "https://a.example/?a=3\u2329=en&p;=2"),
        ("https://a.example/?id=3&utm_source=rss", "https://a.example/?id=3&utm;_source=rss"),
        ("a&amp;b", "a&amp;b"),
        ("café", "café"),
    ],
)
def test_mending_an_item_does_not_change_its_guid(written, guid):
    found = item(f"<title>R&D</title><guid>{written}</guid>")
    assert (found.guid, found.title) == (guid, "R&D")
