"""Finding the posts on pages of the common shapes. Every page here is written for the test."""

import io
import json
import random
from calendar import timegm

import pytest

from rss2imap.config.settings import Scrape
from rss2imap.errors import Error
from rss2imap.markup.scan import visible_text
from rss2imap.scrape.changing import without_changing_text
from rss2imap.scrape.kind import Kind
from rss2imap.scrape.page import NeedsJavaScript, scrape
from tests.support.pages import MENU, card, page, summary, title

URL = "https://town.example/news/"


def read(markup, **selectors):
    return scrape(io.BytesIO(markup if isinstance(markup, bytes) else page(markup)), URL, Scrape(**selectors))


def items(markup, **selectors):
    return list(read(markup, **selectors).document.items.values())


def march(day):
    return timegm((2024, 3, day, 0, 0, 0))


SHAPES = {
    "articles": "<article><h2><a href='{link}'>{title}</a></h2><time datetime='2024-03-0{n}'>Monday</time>"
    "<p>{summary}</p><a href='/tags/town'>town</a> <a href='{link}#comments'>3 comments</a></article>",
    "h-entry": "<div class='h-entry'><a class='p-author h-card' href='/me'><b class='p-name'>Editor</b></a>"
    "<span class='p-name'>{title}</span><p class='p-summary'>{summary}</p>"
    "<a class='u-url' href='{link}'><time class='dt-published' datetime='2024-03-0{n}'>then</time></a></div>",
    "a card that is one link": "<a href='{link}'><span>{n} March 2024</span><h3>{title}</h3><p>{summary}</p></a>",
    "a card under an empty link": "<div><h3>{title}</h3><small>March {n}, 2024</small><p>{summary}</p>"
    "<a class='cover' href='{link}'></a></div>",
    "read more": "<section><h2>{title}</h2><i>0{n}.03.2024</i><p>{summary}</p><a href='{link}'>Read more</a></section>",
    "no wrapper": "<h2><a href='{link}'>{title}</a></h2><div>2024年3月{n}日</div><p>{summary}</p>",
    "table": "<table><tr><td>2024-03-0{n}</td><td><a href='{link}'>{title}</a></td><td>{summary}</td></tr></table>",
    "definitions": "<dl><dt>{n} Mar 2024</dt><dd><a href='{link}'>{title}</a><p>{summary}</p></dd></dl>",
    "classes that differ": "<div class='post-{n} kind{title}'><div class='title'><a href='{link}'>{title}</a></div>"
    "<div class='meta'>Posted on 2024/03/0{n} by <a href='/author/desk'>the desk</a></div><div>{summary}</div></div>",
}


def listing(shape, numbers=(4, 3, 2, 1)):
    return "".join(shape.format(n=n, link=f"/news/{n}", title=title(n), summary=summary(n)) for n in numbers)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_list_gives_titles_links_dates_and_summaries(shape):
    found = read(listing(SHAPES[shape]))
    got = [(item.title, item.link, item.published, visible_text(item.body)) for item in found.document.items.values()]
    assert got == [(title(n), f"{URL}{n}", march(n), summary(n)) for n in (4, 3, 2, 1)]
    assert found.kind is Kind.LIST


def test_lines_of_dates_and_links():
    found = items(listing("2024-03-0{n} <a href='{link}'>{title}</a><br>"))
    assert [(item.title, item.published) for item in found] == [(title(n), march(n)) for n in (4, 3, 2, 1)]


def test_notes_whose_date_is_their_link():
    found = items(listing("<div><a href='{link}'>{n} March 2024</a><p>{summary}</p></div>"))
    assert [(item.title, visible_text(item.body)) for item in found] == [("", summary(n)) for n in (4, 3, 2, 1)]


def test_json_ld_is_read_when_the_page_shows_nothing():
    posts = [
        {"@type": "NewsArticle", "headline": title(n), "url": f"/news/{n}", "datePublished": f"2024-03-0{n}"}
        | {"description": "Fish & <chips>", "image": [{"url": "/a.jpg"}]}
        for n in (2, 1)
    ]
    crumbs = [{"@type": "ListItem", "name": "A section of the site", "item": "/section/a-b-c"}]
    graph = [
        {"@type": "BreadcrumbList", "itemListElement": crumbs},
        {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": post} for post in posts]},
    ]
    scripts = "".join(
        f"<script type='application/ld+json'>{text}</script>" for text in ("{", json.dumps({"@graph": graph}))
    )
    found = items(scripts.replace("<chips>", "\\u003cchips>"))
    assert [(item.title, item.published) for item in found] == [(title(2), march(2)), (title(1), march(1))]
    assert visible_text(found[0].body) == "Fish & <chips>"
    assert found[0].media[0].url == "https://town.example/a.jpg"


def test_the_lead_story_is_taken_and_the_sidebar_is_not():
    lead = f"<div class='hero'><h1><a href='/news/9'>{title(9)}</a></h1><time>Today</time><p>{summary(9)}</p></div>"
    sidebar = f"<aside><ul>{listing('<li><h4><a href={link}>{title}</a></h4></li>', range(20, 40))}</ul></aside>"
    found = items(f"{lead}<div>{listing(SHAPES['read more'])}</div>{sidebar}")
    assert sorted(item.title for item in found) == [title(n) for n in (1, 2, 3, 4, 9)]


def test_the_picture_is_not_an_avatar_or_a_placeholder():
    pictures = "<img class='avatar' src='/me.jpg'><img src='data:,' data-src='/p/{n}.jpg'>"
    found = items(listing(f"<div>{pictures}<h2><a href='{{link}}'>{{title}}</a></h2></div>"))
    assert [media.url for media in found[0].media] == ["https://town.example/p/4.jpg"]


def test_an_article_is_not_a_list_whatever_it_links_to():
    text = "".join(
        f"<h2>{title(n)}</h2><p>{summary(n) * 9} <a href='/news/{n}'>See this</a> too.</p>" for n in range(9)
    )
    related = f"<h2>More</h2><div>{''.join(map(card, (1, 2, 3)))}</div>"
    assert read(f"<article><h1>{title(0)}</h1>{text}</article>{related}").kind is Kind.ARTICLE
    with pytest.raises(Error, match="no list of posts"):
        read(f"<article><h1>{title(0)}</h1>{text}</article>")


@pytest.mark.parametrize("body", ["<div id='root'></div>", f"{MENU}<noscript>Please enable JavaScript.</noscript>"])
@pytest.mark.parametrize("selectors", [{}, {"item": ".post"}])
def test_a_page_that_needs_javascript_says_so(body, selectors):
    with pytest.raises(NeedsJavaScript):
        read(f"<html><body>{body}<script src='/app.js'></script>".encode(), **selectors)


def test_selectors_overrule_and_the_rest_is_still_found():
    row = "<tr class='n'><td>Notice {n}</td><td><a href='{link}'>open</a></td><td class='d'>0{n}.03.2024</td>"
    row += "<td class='b'><b>{summary}</b> <i>12 views</i></td></tr>"
    table = f"<table>{listing(row)}</table>"
    first = items(table, item="tr.n", title="td", link="a", date=".d", body=".b")[0]
    assert (first.title, first.link, first.published) == ("Notice 4", f"{URL}4", march(4))
    assert visible_text(first.body) == summary(4) and "<b>" in first.body
    assert items(table, item="tr.n", title="td")[0][1:3] == (f"{URL}4", "Notice 4")


def test_a_selector_may_match_the_entry_itself_and_gives_each_match_once():
    found = items(listing("<a class='n m' href='{link}'>{title}</a>"), item=".n", title="a", link="a", body=".n, .m")
    assert (found[0].title, found[0].link, visible_text(found[0].body)) == (title(4), f"{URL}4", title(4))


def test_links_that_run_code_are_never_an_entrys_link():
    found = items(listing("<p class='n'><a href='javascript:go({n})'>{title}</a></p>"), item=".n")
    assert {item.link for item in found} == {URL}


@pytest.mark.parametrize(
    "changing",
    ["3 days ago", "an hour ago", "vor 2 Tagen", "il y a 3 jours", "hace 1 día", "3天前", "1,204 views", "Views: 7"],
)
def test_ages_and_counters_are_left_out_where_they_stand_apart(changing):
    for line in (changing + " · The ferry", f"The ferry ({changing})", f"The ferry | {changing}"):
        assert without_changing_text(line) == "The ferry"
    sentence = f"The ferry had {changing} in mind"
    assert without_changing_text(sentence) == sentence


def test_order_counters_and_ages_change_no_entry():
    rng = random.Random(1)
    seen = set()
    for _ in range(20):
        cards = [
            card(n, f"{rng.randint(2, 9)} {rng.choice(['days', 'hours'])} ago · {rng.randint(1, 999)} views")
            for n in range(6)
        ]
        seen.add(frozenset(read("".join(rng.sample(cards, 6))).document.items))
    assert len(seen) == 1


@pytest.mark.parametrize(
    ("markup", "message"),
    [(b" " * (6 << 20), "too large"), (b"<div>" * 5000, "nested too deeply"), (b"<p>a" * 60_000, "too many tags")],
    ids=["large", "deep", "wide"],
)
def test_the_limits_on_pages_apply(markup, message):
    with pytest.raises(Error, match=message):
        read(markup)


HEADING = "<h3><a href='{link}'>{title}</a></h3>"
DATED = {
    "above a heading": "<p>{n} March 2024</p>" + HEADING + "<p>{summary}</p>",
    "in a heading of its own": "<h2>{n} March 2024</h2><p><a href='{link}'>{title}</a></p>",
    "in the term before": "<dt>2024.03.0{n}</dt><dd><a href='{link}'>{title}</a></dd>",
    "in the next row": "<tr><td><a href='{link}'>{title}</a><tr><td><i title='2024-03-0{n}'>2 days ago</i>",
    "in pieces": "<div>" + HEADING + "<div class='date'><b>{n}</b><b>Mar</b><b>2024</b></div></div>",
    "with a short year": "<div>" + HEADING + "<i>0{n}.03.24</i></div>",
    "in the Japanese era": "<div>" + HEADING + "<i>令和6年3月{n}日</i></div>",
    "after another": "<div>" + HEADING + "<p>The works begin on 3 June 2024 at noon.</p><i>{n} March 2024</i></div>",
}


@pytest.mark.parametrize("shape", DATED)
def test_each_entry_gets_its_own_date(shape):
    wrapper = "table" if "<tr>" in DATED[shape] else "div"
    found = items(f"<{wrapper}>{listing(DATED[shape])}</{wrapper}>")
    assert [(item.title, item.published) for item in found] == [(title(n), march(n)) for n in (4, 3, 2, 1)]


@pytest.mark.parametrize("shape", [HEADING, f"<div>{HEADING}</div>"])
def test_posts_that_are_grouped_by_day_get_that_day(shape):
    days = (f"<h2>{day} March 2024</h2>{listing(shape, numbers)}" for day, numbers in ((9, (4, 3)), (8, (2, 1))))
    assert [item.published for item in items("".join(days))] == [march(9), march(9), march(8), march(8)]


def test_a_picture_above_a_heading_belongs_to_it():
    found = items(listing("<img src='/{n}.jpg'>" + HEADING + "<p>{summary}</p>"))
    assert [item.media[0].url for item in found] == [f"https://town.example/{n}.jpg" for n in (4, 3, 2, 1)]


TITLED = {
    "in a card without headings": "<a href='{link}'><div>Sport</div><div>{title}</div><div>{summary}</div></a>",
    "in a line of spans": "<p><a href='{link}'><span>2024.03.0{n}</span><span>News</span><span>{title}</span></a></p>",
    "under a small heading": "<a href='{link}'><h6>Sport</h6><h3>{title}</h3></a>",
    "after a kicker": "<h3><a href='{link}'><span class='kicker'>Sport</span>{title}</a></h3>",
    "above a long label": "<div><h5>{title}</h5><p>{summary}</p><a href='{link}'>Read the full story</a></div>",
    "in a cell": "<table><tr><td>2024-03-0{n}<td>{title}<td><a href='{link}'>Download (PDF, {n} MB)</a></table>",
}


@pytest.mark.parametrize("shape", TITLED)
def test_the_title_is_found_where_it_is_not_the_text_of_the_link(shape):
    found = items(listing(TITLED[shape]))
    assert [(item.title, item.link) for item in found] == [(title(n), f"{URL}{n}") for n in (4, 3, 2, 1)]


@pytest.mark.parametrize("name", ["views-field", "inner has-date"])
def test_a_wrapper_with_a_misleading_class_hides_no_summary(name):
    found = items(listing(f"<div>{HEADING}<div class='{name}'>{{summary}}</div></div>"))
    assert visible_text(found[0].body) == summary(4)


def test_a_dropdown_is_a_menu():
    menu = listing(f"<div>{HEADING}<p>{{summary}}</p></div>", range(20, 50))
    assert (
        len(items(f"<div class='dropdown'>{menu}</div>{listing(SHAPES['table'], range(1, 5))}<p>{summary(0) * 40}"))
        == 4
    )


@pytest.mark.parametrize(("sentences", "kind"), [(0, Kind.LIST), (5, Kind.UNSURE), (15, Kind.ARTICLE)])
def test_a_dated_headline_with_text_is_an_article_however_many_posts_follow(sentences, kind):
    article = f"<h1>{title(0)}</h1><time>9 March 2024</time><p>{summary(0) * sentences}</p>"
    assert read(f"<div>{article}</div><div>{''.join(map(card, range(1, 7)))}</div>").kind is kind


@pytest.mark.parametrize(
    "release", ["<h2 id='v{n}'>2.{n}</h2><p>2024-03-0{n}</p>", "<h2 id='v{n}'>2.{n} - 2024-03-0{n}</h2>"]
)
def test_the_dated_sections_of_a_changelog_are_its_entries(release):
    found = items(listing(release + "<ul><li>{summary}</ul>"))
    got = [(item.title[:3], item.link, item.published, visible_text(item.body)) for item in found]
    assert got == [(f"2.{n}", f"{URL}#v{n}", march(n), summary(n)) for n in (4, 3, 2, 1)]


@pytest.mark.parametrize(
    "section",
    [
        "<h2 id='part{n}'>{title}</h2><p>On {n} March 2024 it rained.</p>",
        "<h2 id='id{n}'>{title}</h2><p>{n} March 2024</p>",
        "<div><time>{n} March 2024</time><p>{summary}</p><a href='?replytocom={n}'>Reply</a></div>",
    ],
    ids=["dates in the text", "names that count", "comments"],
)
def test_other_sections_are_no_entries(section):
    with pytest.raises(Error, match="no list of posts"):
        read(listing(section))


def test_a_list_whose_tags_are_never_closed():
    assert len(items(listing("<div>" + HEADING + "<p>{n} March 2024</p>"))) == 4


def test_a_picture_outside_the_article_element_is_found():
    found = items(listing("<div><img src='/{n}.jpg'>" + SHAPES["articles"] + "</div>"))
    assert found[0].media[0].url == "https://town.example/4.jpg"
