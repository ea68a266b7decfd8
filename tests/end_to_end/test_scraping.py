"""Pages that are followed in place of a feed, and what `add` finds behind an address."""

import json
from unittest.mock import patch

import pytest
import yaml

from rss2imap.discovery import services
from tests.support.pages import LINKS, card, page, summary, title
from tests.support.posts import post, rss, subjects
from tests.support.web import replying


def cards(*numbers, **details):
    return page("".join(card(number, **details) for number in numbers))


def health(gateway):
    feed = json.loads(gateway("status", "--json", status=None).out)["feeds"][0]
    return feed["health"], feed["error"]


def listed(gateway):
    return yaml.safe_load(gateway.rules.read_text())["feeds"]


def test_each_post_arrives_once_and_only_the_page_is_fetched(gateway, web):
    gateway.configure({"url": web.serve("/news/", b""), "scrape": True})
    for numbers, details in [((2, 1), "1 hour ago"), ((3, 1, 2), "2 days ago, 9 views"), ((4, 3), ""), ((1, 4), "x")]:
        web.serve("/news/", cards(*numbers, details=details))
        gateway.poll()
    assert subjects(gateway.mail()) == [title(n) for n in (1, 2, 3, 4)]
    assert {request.path for request in web.requests} == {"/news/"}


@pytest.mark.parametrize("link", ["<a href='/n/{n}'>open</a>", ""], ids=["linked", "without links"])
def test_counters_in_any_language_are_no_edit_but_a_new_title_is(gateway, web, link):
    def publish(details, first):
        row = "<li><b>{title}</b> " + link + "<p>{summary} {details}</p></li>"
        rows = (
            row.format(n=n, title=name, summary=summary(n), details=details) for n, name in ((1, first), (2, "Two"))
        )
        return web.serve("/", page(f"<ul>{''.join(rows)}</ul>"))

    url = publish("tegnap, 3 megtekintés", title(1))
    gateway.configure({"url": url, "scrape": {"item": "li", "title": "b", "body": "p"}}, defaults={"updates": "reply"})
    gateway.poll()
    publish("2 napja, 1 204 megtekintés", title(1))
    gateway.poll()
    assert len(gateway.mail()) == 2
    publish("2 napja, 1 204 megtekintés", first=f"{title(1)} is cancelled")
    gateway.poll()
    assert len(gateway.mail()) == 3


REDESIGNS = {
    "only a menu": page(f"<ul>{LINKS}</ul>"),
    "tiles for sections": page(LINKS.replace("<li>", "<div class='card'><h3>").replace("</li>", "</h3></div>")),
    "nothing": page("We are moving, and will be back soon."),
}


@pytest.mark.parametrize("redesign", REDESIGNS)
@pytest.mark.parametrize("scrape", [True, {"item": ".card, li"}], ids=["found", "selected"])
def test_a_redesign_sends_no_navigation_and_makes_the_feed_fail(gateway, web, redesign, scrape):
    gateway.configure({"url": web.serve("/news/", cards(3, 2, 1)), "scrape": scrape})
    gateway.poll()
    web.serve("/news/", REDESIGNS[redesign])
    for _ in range(2):
        gateway.poll()
        assert len(gateway.mail()) == 3 and health(gateway)[0] != "ok"
    web.serve("/news/", cards(6, 5, 4))
    gateway.poll()
    assert len(gateway.mail()) == 6 and health(gateway)[0] == "ok"


def test_the_same_posts_in_a_new_design_are_not_sent_again(gateway, web):
    gateway.configure({"url": web.serve("/news/", cards(3, 2, 1)), "scrape": True})
    gateway.poll()
    rows = "".join(f"<li><a href='/news/{n}'>{title(n)}</a> <time>4 March 2024</time></li>" for n in (4, 3, 2, 1))
    web.serve("/news/", page(f"<ol>{rows}</ol>"))
    gateway.poll()
    assert subjects(gateway.mail()) == [title(n) for n in (1, 2, 3, 4)]


def test_a_doubtful_list_can_be_accepted(gateway, web):
    def bare(*numbers):
        return page("".join(f"<h3><a href='/news/{n}'>{title(n)}</a></h3>" for n in numbers))

    gateway.configure({"url": web.serve("/news/", cards(3, 2, 1)), "scrape": True})
    gateway.poll()
    web.serve("/news/", bare(6, 5, 4))
    gateway.poll()
    assert "--catch-up" in health(gateway)[1]
    gateway.poll("--catch-up")
    web.serve("/news/", bare(7, 6, 5))
    gateway.poll()
    assert subjects(gateway.mail()) == [title(n) for n in (1, 2, 3, 7)]


def test_other_selectors_read_an_unchanged_page_again(gateway, web):
    url = web.serve("/news/", cards(2, 1))
    for item, mails in ((".card:first-child", 1), (".card", 2)):
        gateway.configure({"url": url, "scrape": {"item": item}})
        gateway.poll()
        assert len(gateway.mail()) == mails


def test_rules_and_full_text_apply(gateway, web):
    web.serve("/news/2", page(f"<div id='text'>{summary('whole')}</div>"))
    feed = {"url": web.serve("/news/", cards(2, 1)), "scrape": True, "full_text": True, "select": "#text"}
    gateway.configure(feed, rules=[{"match": {"title": title(1)}, "drop": True}])
    gateway.poll()
    (mail,) = gateway.mail()
    assert summary("whole") in " ".join(mail.plain.split())


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("{item: 'a >'}", "CSS selectors"),
        ("\n      item: #news", "quotes"),
        ("{itme: a}", 'mean "item"'),
        ("li", "true"),
    ],
)
def test_mistakes_in_the_selectors_are_named(gateway, written, message):
    gateway.rules.write_text(f"maildir: mail\nfeeds:\n  - url: https://town.example/\n    scrape: {written}\n")
    assert message in gateway("run", status=2).err


def test_add_names_the_flag_for_a_list_and_writes_only_with_it(gateway, web):
    gateway.configure()
    url = web.serve("/news/", cards(3, 2, 1))
    said = gateway("add", url, status=1)
    assert "--scrape" in said.err and title(3) in said.out and not listed(gateway)
    out = gateway("add", url, "--scrape").out
    assert out.index(title(3)) < out.index("Added") and listed(gateway) == [{"url": url, "scrape": True}]
    gateway.poll()
    assert len(gateway.mail()) == 3
    assert url not in gateway("export").out


@pytest.mark.parametrize(("answer", "feeds"), [("", 1), ("No", 0)])
def test_add_offers_to_scrape_on_a_terminal(gateway, web, answer, feeds):
    gateway.configure()
    with patch("rss2imap.cli.feedlist.is_interactive", lambda: True):
        gateway("add", web.serve("/news/", cards(3, 2, 1)), stdin=f"{answer}\n".encode())
    assert len(listed(gateway)) == feeds


def test_add_takes_no_article_for_a_list(gateway, web):
    gateway.configure()
    url = web.serve("/news/1", page(f"<h1>{title(1)}</h1><p>{summary(1) * 50}</p>{card(2)}{card(3)}{card(4)}"))
    assert "--scrape" not in gateway("add", url, status=1).all
    assert "one article" in gateway("add", url, "--scrape", status=1).err


def test_add_says_when_a_page_needs_javascript(gateway, web):
    gateway.configure()
    url = web.serve("/app", b"<html><body><div id='app'></div><script src='a.js'></script>")
    assert all("JavaScript" in gateway("add", url, *flag, status=1).err for flag in ([], ["--scrape"]))


@pytest.mark.parametrize("pasted", ["/blog", "/blog/", "/blog/?page=2"])
@pytest.mark.parametrize(
    "feed", ["/blog/feed", "/blog/feed/", "/blog.rss", "/blog.atom", "/blog/.rss", "/blog/index.xml"]
)
def test_add_prefers_a_paths_own_feed_to_the_sites(gateway, web, pasted, feed):
    gateway.configure()
    web.serve("/feed", rss([post(2)]))
    wanted, url = web.serve(feed, rss([post(1)])), web.serve(pasted.partition("?")[0], cards(3, 2, 1))
    gateway("add", url + "?page=2" * ("?" in pasted))
    assert listed(gateway) == [wanted]


def test_add_tells_a_json_feed_from_other_json(gateway, web):
    gateway.configure()
    web.serve("/api", b'{"id": 7, "title": {"rendered": "News"}}')
    feed = {"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "1", "content_text": "Hello"}]}
    wanted = web.serve("/all.json", json.dumps(feed).encode())
    links = "".join(f"<link rel='alternate' type='application/json' href='{each}'>" for each in ("/api", "/all.json"))
    gateway("add", web.serve("/", page("Hello", links)))
    assert listed(gateway) == [wanted]


@pytest.mark.parametrize(
    "markup",
    [
        "<script src='a.js'/><link rel='alternate' type='application/rss+xml' href='/town.rss'>",
        "<noscript><a href='/town.rss'>Feed</a></noscript>",
        "<a href='/town.rss'>Feed</a>" + "<div>" * 150_000,
    ],
    ids=["after an XHTML script", "in a noscript", "on a page past the limits"],
)
def test_add_finds_the_feed_that_an_odd_page_names(gateway, web, markup):
    gateway.configure()
    wanted = web.serve("/town.rss", rss([post(1)]))
    gateway("add", web.serve("/", page(markup)))
    assert listed(gateway) == [wanted]


def test_add_finds_the_feed_of_a_site_that_refuses_its_pages(gateway, web):
    gateway.configure()
    wanted = web.serve("/r/town.rss", rss([post(1)]))
    gateway("add", web.serve("/r/town", 403))
    assert listed(gateway) == [wanted]


def test_add_stops_guessing_when_it_is_told_to_wait(gateway, web):
    gateway.configure()
    web.serve("/blog/feed", replying(429))
    assert "429" in gateway("add", web.serve("/blog", cards(1)), status=1).err
    assert len(web.requests) == 2


def test_add_asks_a_known_service_for_its_feed_and_not_for_the_page(gateway, web):
    gateway.configure()
    stand_in, table = web.serve("/", 403).rstrip("/"), services.feed_addresses
    web.serve("/town/maps/releases.atom", rss([]))
    wanted = web.serve("/town/maps/commits.atom", rss([post(1)]))

    def on_the_stand_in(url):
        return [
            each.replace("https://github.com", stand_in) for each in table(url.replace(stand_in, "https://github.com"))
        ]

    with patch.object(services, "feed_addresses", on_the_stand_in):
        gateway("add", f"{stand_in}/town/maps")
    assert listed(gateway) == [wanted] and not web.seen("/town/maps")


def test_add_finds_the_releases_of_a_forge_on_any_host(gateway, web):
    gateway.configure()
    wanted = web.serve("/town/maps/releases.rss", rss([post(1)]))
    gateway("add", web.serve("/town/maps", page("A repository")))
    assert listed(gateway) == [wanted]
