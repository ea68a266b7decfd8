import re
import sys

import pytest

from rss2imap.errors import Error
from rss2imap.fulltext.page import body_from
from rss2imap.markup.plain import plain_text
from rss2imap.markup.sanitize import mended_tree
from rss2imap.markup.scan import visible_text
from rss2imap.model import Item, MailOptions
from tests.support.posts import prose

ADDRESS = "https://site.example/2026/harbour/"
FIRST, SECOND = "The harbour board met on Monday.", "It agreed to dredge the channel before the winter storms."
TEXT = f"<p>{FIRST} {SECOND}</p>" + "".join(f"<p>{prose(number, 50)}.</p>" for number in range(4))
MENU = '<div><a href="/">Home</a> <a href="/shop">Shop</a> <a href="/jobs">Jobs</a></div>'


def body(article=TEXT, feed="", head="", **options):
    page = f"<html><head>{head}</head><body>{MENU}<article>{article}</article><footer>Imprint</footer></body></html>"
    item = Item(link=ADDRESS, title="Dredging begins | Site", body=feed, base="https://feeds.example/all/")
    return body_from(page, ADDRESS, item, MailOptions(**options), pytest.fail)


def as_mailed(markup, *remove):
    return plain_text(mended_tree(markup, ADDRESS, remove=remove)).strip()


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Call <code>dredge()</code> twice, and then wait for the tide to turn.</p>",
        '<pre><code>a = 1\n  <span class="comment"># why</span></code></pre>',
        '<figure><img src="https://site.example/a.png"><figcaption>The quay</figcaption></figure>',
        "<table><tbody><tr><th>Depth</th><td>4 m</td></tr></tbody></table>",
        '<ul><li><a href="https://a.example/">Minutes</a></li><li><a href="https://b.example/">Map</a></li></ul>',
        '<aside class="footnotes"><a href="#ref1">1</a> At low tide.</aside>',
    ],
)
def test_the_pages_own_markup_is_kept(markup):
    assert markup in body(TEXT + markup)


def test_the_headline_and_the_sites_furniture_are_left_out():
    share = '<div class="share-bar"><a href="https://s.example/">Tweet</a></div>'
    shown = body(f"<h1>Dredging begins</h1>{TEXT}<h1>Costs</h1>{share}")
    assert "<h1>Costs</h1>" in shown
    assert not re.search("Dredging begins|Shop|Imprint|Tweet", shown)


def test_a_table_of_contents_beside_the_text_is_left_out():
    headings = [prose(("heading", number), 5) for number in range(5)]
    contents = "".join(f'<li><a href="#part">{heading}</a></li>' for heading in headings)
    parts = "".join(f"<h2>{heading}</h2>{TEXT}" for heading in headings)
    assert "#part" not in body(f"<div><ul>{contents}</ul></div><div>{parts}</div>")


def test_a_picture_above_the_text_is_kept():
    assert "lead.jpg" in body(f'<header><figure><img src="lead.jpg"></figure></header><div>{TEXT}</div>')


@pytest.mark.parametrize(
    "teaser",
    [
        pytest.param(f"<p>{FIRST} {SECOND}</p>", id="first paragraph"),
        pytest.param(f"{FIRST} {SECOND[:30]} […]", id="cut in a word"),
        pytest.param(f"{FIRST} It agreed...", id="short stump"),
        pytest.param(f'{FIRST} {SECOND[:30]} <a href="{ADDRESS}?utm_source=rss">Weiterlesen</a> »', id="closing link"),
        pytest.param(f'<p>{FIRST}</p><p><a href="{ADDRESS}">Read more</a></p>', id="link on a line of its own"),
        pytest.param(f"<div><b>{FIRST.upper()}</b><br><br>{SECOND}</div>", id="other markup"),
        pytest.param('<p><img src="https://cdn.example/quay-300x200.jpg?w=1"></p>', id="smaller picture"),
    ],
)
def test_a_teaser_is_not_shown_twice(teaser):
    article = TEXT + '<img src="/quay.jpg">'
    assert body(article, teaser) == body(article)


@pytest.mark.parametrize(
    ("feed", "kept"),
    [
        pytest.param('<img src="strip.png">', 'src="https://feeds.example/all/strip.png"', id="comic"),
        pytest.param(f'<p><img src="/s.png">{FIRST}</p>', "https://feeds.example/s.png", id="picture in a teaser"),
        pytest.param('<img src="https://site.example/quay.jpg" title="A joke">', 'title="A joke"', id="hover text"),
        pytest.param('<a href="https://votes.example/9">Comments</a>', 'example/9">Comments', id="link post"),
        pytest.param(f'<a href="https://b.example/">{FIRST}</a>', "https://b.example/", id="link on repeated words"),
        pytest.param("<ul><li>Monday</li><li>Tides</li></ul>", "<ul><li>Monday</li><li>Tides</li></ul>", id="notes"),
        pytest.param(f"{FIRST} {SECOND} Update: it is off.", "Update: it is off.", id="sentence after a teaser"),
        pytest.param('<video><source src="https://v.example/1.mp4"></video>', "1.mp4", id="player"),
        pytest.param('<script src="a.js"/><p>Notes</p>', "<p>Notes</p>", id="after an XHTML script"),
    ],
)
def test_what_only_the_feed_had_is_kept(feed, kept):
    shown = body(TEXT + '<img src="/quay.jpg">', feed)
    assert kept in shown
    assert shown.count(SECOND) == 1


@pytest.mark.parametrize(
    "hiding",
    [
        '<div style="display:none">{}</div>',
        "<div hidden>{}</div>",
        '<div class="sr-only">{}</div>',
        '<div class="sharedaddy">{}</div>',
        '<video src="/1.mp4">{}</video>',
    ],
)
def test_what_the_page_only_hides_is_kept_from_the_feed(hiding):
    paid = '<p>The dredger will cost four million in all.</p><img src="https://site.example/plan.png">'
    shown = mended_tree(body(TEXT + hiding.format(paid), paid, select=("article",)), ADDRESS)
    assert shown.text.count("four million") == len(list(shown.find_all("img"))) == 1


def test_a_picture_that_the_page_hides_is_kept_from_the_feed():
    picture = '<img src="https://site.example/plan.png" style="{}">'
    shown = mended_tree(body(TEXT + picture.format("display:none"), picture.format("")), ADDRESS)
    assert len(list(shown.find_all("img"))) == 1


def test_an_article_that_is_hidden_as_a_whole_is_shown():
    shown = as_mailed(body(f"<div hidden>{TEXT}</div>", f"<p>Sponsored.</p><p>{FIRST}</p>", select=("article",)))
    assert [shown.count(text) for text in ("Sponsored", "Monday", "storms")] == [1, 1, 1]


def test_a_player_with_a_fallback_is_not_shown_twice():
    player = '<video src="https://v.example/1.mp4"><img src="https://v.example/1.jpg">No video here.</video>'
    shown = body(TEXT + player, f"{player}<p>Notes</p>")
    assert (shown.count("<video"), shown.count("Notes")) == (1, 1)


@pytest.mark.parametrize(
    "sentence", ["{} was the reading at the harbour.", "The reading at the harbour was {}.", "At {}."]
)
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("-5", "5"),
        ("−5", "+5"),
        ("1.5", "15"),
        ("1,500", "1.500"),
        (".5", "5"),
        ("5", "5.5"),
        ("$5", "€5"),
        ("5%", "5"),
    ],
)
def test_a_sentence_with_another_number_is_no_repeat(sentence, one, other):
    for in_feed, on_page in ((one, other), (other, one)):
        shown = body(f"{TEXT}<p>{sentence.format(on_page)}</p>", sentence.format(in_feed), select=("article",))
        assert f"<div>{sentence.format(in_feed)}</div>" in shown


@pytest.mark.parametrize(
    "teaser", ["It was -5.5 at the harbour wall in 2024-25.", "It was −5.5 at the harbour wall in 202 […]"]
)
def test_a_number_may_be_typeset_or_cut_short(teaser):
    article = f"{TEXT}<p>It was −5.5 at the harbour wall in 2024–25.</p>"
    assert body(article, teaser, select=("article",)) == body(article, select=("article",))


def test_the_page_takes_the_place_of_the_teaser():
    shown = visible_text(body(feed=f"<div><p>Sponsored.</p><p>{FIRST}</p><p>Thanks for subscribing.</p></div>"))
    assert shown == f"Sponsored. {visible_text(TEXT)} Thanks for subscribing."


def test_a_page_with_less_than_the_feed_is_not_used():
    with pytest.raises(Error, match="no more text"):
        body(f"<p>Please sign in to read on. {prose(1, 40)}</p>", feed=TEXT)


@pytest.mark.parametrize(("head", "base"), [("", ADDRESS), ('<base href="/files/">', "https://site.example/files/")])
def test_addresses_start_from_the_page_or_its_base(head, base):
    markup = '<a href="a.pdf">A</a><a href="tel:123">B</a><img data-src="b.png" srcset="c,1.png 1x, d.png 2x">'
    shown = body(TEXT + markup, head=head)
    for expected in (f'"{base}a.pdf"', '"tel:123"', f'"{base}b.png"', f'"{base}c,1.png 1x, {base}d.png 2x"'):
        assert expected in shown


def test_selectors_need_no_extra_and_give_each_match_once_in_the_pages_order(monkeypatch):
    monkeypatch.setitem(sys.modules, "trafilatura", None)
    parts = '<p class="a">One <b>two</b> <i>ad</i></p><table><tr><td>three</td><td>four</td></tr></table>'
    shown = body(TEXT + parts, "<p>Zero <i>ad</i></p>", select=("tr", "b", ".a"), remove=("i",))
    assert visible_text(shown) == "Zero One two three four"
    with pytest.raises(Error, match="fulltext"):
        body()


def test_remove_on_a_feeds_html():
    assert as_mailed('<div class="x">a<p class="x">b</p></div>c &amp; d', ".x", "p") == "c & d"
    assert as_mailed("<P>as written", ".x") == "as written"


@pytest.mark.parametrize(
    "feed",
    [
        pytest.param("Line one\nLine two\n\nVec<T> and <me@example.org>", id="plain text"),
        pytest.param("<p>Use the <title> tag. Then this rest.</p><p>Second</p>", id="tag in a sentence"),
        pytest.param("&lt;p&gt;Double &lt;b&gt;escaped&lt;/b&gt;&lt;/p&gt;", id="escaped twice"),
        pytest.param("<p>One</p><![CDATA[two]]><!-- three", id="stray CDATA and an open comment"),
        pytest.param("<tr><td>One</td><td>two</td></tr>", id="cells without a table"),
    ],
)
def test_a_feeds_text_reads_the_same_with_full_text_and_with_remove(feed):
    assert as_mailed(feed) in as_mailed(body(feed=feed))
    advert = "<img class=ad src=a.png>" if "<" in feed else "&lt;img class=ad src=a.png&gt;"
    assert as_mailed(advert + feed, ".ad") == as_mailed(feed)


def test_a_quoted_tag_outlasts_the_removal_of_all_markup():
    assert as_mailed("<p class=ad>ad</p>Use &lt;br&gt; here", ".ad") == "Use <br> here"


COSTLY = {
    "deep": lambda: "<div>" * 100_000,
    "deep behind end tags that close nothing": lambda: "<div><object></div></object>" * 2000,
    "deep inside a drawing's title": lambda: "<svg><title>" + "<div>" * 2000,
    "deep inside a drawing's style": lambda: "<svg><style>" + "<div>" * 2000,
    "deep and wide": lambda: "<div>" * 200 + "<p>x</p>" * 10_000,
    "many tags": lambda: "<br>" * 100_000,
    "unclosed formatting": lambda: "".join(f"<div><font size={n}></div>" for n in range(900)) + "<p>x</p>" * 5000,
    "unclosed formatting behind a tag that the parser ignores": lambda: (
        "<template><col><script></template><p>" + "".join(f"<b id={n}>" for n in range(16)) + "<p>x" * 90_000
    ),
    "many attributes": lambda: "".join(f"<body a{n}>" for n in range(1000)),
    "one large unclosed tag": lambda: f'<p><b title="{"x" * 500_000}">' + "<p>x" * 5000,
    "endless tag": lambda: "<a " * 1_000_000,
    "endless text": lambda: "word " * 200_000,
}


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_page_is_refused(name):
    with pytest.raises(Error, match="too"):
        body(COSTLY[name]())


def test_a_page_of_many_tags_is_read_to_its_end():
    assert "The end" in body(TEXT + "<i>x</i> " * 12_000 + "<p>The end</p>", select=("article",))


@pytest.mark.parametrize(
    "markup",
    [
        '<script src="a.js"/>',
        '<noscript><iframe src="https://counter.example/"/></noscript>',
        "<script>$('<script/>').text('secret')</script>",
        "<template><p>secret</p></template>",
        '<div><template shadowrootmode="open"><p>secret</p></template></div>',
    ],
)
def test_scripts_and_templates_neither_show_nor_swallow_the_article(markup):
    assert visible_text(body(markup + TEXT, select=("article",))) == visible_text(TEXT)


def test_a_long_sloppy_page_is_read():
    sloppy = '<div><span><font size="2">One<p><a name="x">two<li>three</font></div><svg><path/><path/></svg>'
    assert FIRST in body(TEXT + sloppy * 500)
