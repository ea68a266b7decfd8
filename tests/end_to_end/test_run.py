import json
import os
import pty
import subprocess
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import pytest

from rss2imap.mail import layout
from tests.support.gateway import eventually
from tests.support.posts import NOW, post, rss, subjects, titles
from tests.support.web import replying


def test_articles_arrive_once_oldest_first_with_their_dates(on_imap, web):
    posts = [post(3), post(1), post(2)]
    on_imap.configure(web.serve("/feed", rss(posts)))
    assert on_imap("run").out == "1 feed polled: 3 new articles; 3 delivered.\n"
    on_imap.poll()
    mail = on_imap.mail()
    assert [each.subject for each in mail] == titles(posts)
    assert [each.received.timestamp() for each in mail] == [post(number)["date"] for number in (1, 2, 3)]
    assert [each["Date"].datetime.timestamp() for each in mail] == [post(number)["date"] for number in (1, 2, 3)]


def test_a_future_or_missing_date_becomes_the_time_first_seen(gateway):
    gateway.configure(gateway.publish(rss([post(1, date=NOW + 10**8), post(2, date=None)])))
    gateway("run")
    assert [0 <= mail["Date"].datetime.timestamp() - NOW < 3600 for mail in gateway.mail()] == [True, True]


def test_a_mail_late_in_a_run_says_when_it_was_delivered_itself(gateway, web):
    answered = []

    def after_the_first_mail(request):
        eventually(gateway.mail)
        time.sleep(1)  # The header counts whole seconds.
        answered.append(int(time.time()))
        request.reply(200, rss([post(2)]))

    gateway.configure(web.serve("/fast", rss([post(1)])), web.serve("/slow", after_the_first_mail, host=2))
    gateway("run")
    first, second = sorted(parsedate_to_datetime(mail["X-Article-Sent"]).timestamp() for mail in gateway.mail())
    assert first < answered[0] <= second


def test_rules_choose_folders_and_flags(on_either):
    on_either.configure(
        {"url": on_either.publish(rss([post(1)]), "a.xml"), "category": "Photos/Film"},
        {
            "url": on_either.publish(rss([post(2, tag="CVE"), post(3, title="Sponsored: hats")]), "b.xml"),
            "category": "Tech",
        },
        rules=[
            {"match": {"category": "photos"}, "folder": "Pictures/{feed}"},
            {"match": {"title": "/^sponsored/"}, "drop": True},
            {"match": {"tag": "cve"}, "flags": ["flagged", "seen"]},
        ],
    )
    on_either("run")
    assert sorted((mail.folder, sorted(mail.flags)) for mail in on_either.mail()) == [
        ("Feeds/Tech", ["\\Flagged", "\\Seen"]),
        ("Pictures/Journal", []),
    ]


@pytest.mark.parametrize(
    "title",
    [
        pytest.param("../../outside", id="path traversal"),
        pytest.param("lwn.net", id="dot"),
        pytest.param("a/b\\c", id="slashes"),
        pytest.param('"* %', id="quote and IMAP wildcards"),
        pytest.param("..", id="parent directory"),
        pytest.param("~root", id="home directory"),
        pytest.param("長" * 300, id="very long"),
        pytest.param("a\r\nb & c", id="line break and ampersand"),
    ],
)
def test_a_feeds_title_is_at_most_one_folder_level(on_either, title):
    on_either.configure(on_either.publish(rss([post(1)], title)), defaults={"folder": "Feeds/{feed}"})
    on_either("run")
    (mail,) = on_either.mail()
    assert mail.folder.split("/")[0] == "Feeds"
    assert mail.folder.count("/") <= 1


def test_feeds_are_fetched_at_the_same_time(gateway, web):
    together = threading.Barrier(12, timeout=15)

    def page(number):
        def answer(request):
            # No feed is served until all have been asked for.
            together.wait()
            request.reply(200, rss([post(number)]))

        return answer

    gateway.configure(*(web.serve(f"/{number}", page(number), host=number + 1) for number in range(12)))
    gateway("run")
    assert len(gateway.mail()) == 12


def test_a_failed_feed_is_named_and_stops_no_other(gateway, web):
    gateway.configure({"url": web.serve("/bad", 500), "name": "Wobbly"}, web.serve("/good", rss([post(1)])))
    said = gateway("run")
    assert "Wobbly" in said.err
    assert "HTTP 500" in said.err
    assert "(1 failed)" in said.out
    assert len(gateway.mail()) == 1


def test_dry_run_explains_and_changes_nothing(gateway):
    feed = gateway.publish(rss([post(1), post(2, tag="x")]))
    gateway.configure(feed, rules=[{"match": {"tag": "x"}, "folder": "Tagged"}])
    before = set(gateway.home.iterdir())
    said = gateway("run", "--dry-run").out
    assert "-> Tagged  [rule on line 5]" in said
    assert "-> Feeds  [no rule" in said
    assert post(1)["title"] in said
    assert set(gateway.home.iterdir()) == before

    gateway("run")
    gateway.publish(rss([post(3), post(1)]))
    stored = gateway.database.read_bytes()
    said = gateway("run", "--dry-run").out
    assert post(3)["title"] in said
    assert post(1)["title"] not in said
    assert gateway.database.read_bytes() == stored
    assert len(gateway.mail()) == 2


def test_catch_up_delivers_only_what_comes_later(gateway):
    gateway.configure(gateway.publish(rss([post(1)])))
    gateway("run", "--catch-up")
    gateway.publish(rss([post(2), post(1, plus="Edited.")]))
    gateway.poll()
    assert subjects(gateway.mail()) == titles([post(2)])


@pytest.mark.parametrize(
    ("backlog", "first"),
    [
        pytest.param(0, 5, id="no backlog"),
        pytest.param(2, 3, id="part of the feed"),
        pytest.param(9, 0, id="more than the feed has"),
    ],
)
def test_backlog_limits_the_first_fetch_only(gateway, backlog, first):
    gateway.configure({"url": gateway.publish(rss(map(post, range(5)))), "backlog": backlog})
    gateway("run")
    gateway.publish(rss(map(post, range(9))))
    gateway.poll()
    assert subjects(gateway.mail()) == titles(map(post, range(first, 9)))


def test_named_feeds_are_polled_alone_and_always(gateway, web):
    first = web.serve("/a", rss([post(1)], "Alpha"))
    gateway.configure(first, web.serve("/b", rss([post(2)], "Beta")))
    gateway("run")
    gateway("run", "alpha")
    gateway("run", first)
    assert (len(web.seen("/a")), len(web.seen("/b"))) == (3, 1)
    assert 'did you mean "Alpha"' in gateway("run", "Alpah", status=2).err


def test_show_finds_the_article_behind_a_mail(gateway):
    gateway.configure(gateway.publish(rss([post(1, body="Plain words."), post(2)])))
    gateway("run")
    mail = gateway.mail()[0]
    shown = gateway("show", "-", stdin=mail.raw).out
    assert mail.subject in shown
    assert "Plain words." in shown
    assert "not seen before" in shown
    assert gateway("show", mail["Message-ID"]).out == gateway("show", mail["X-Article-Id"]).out == shown
    assert "no stored article" in gateway("show", "0" * 24, status=2).err


def test_check_lists_folders_and_touches_nothing(on_imap):
    on_imap.configure(
        {"url": "a.xml", "category": "Photos"},
        {"url": "b.xml", "category": "Tech"},
        rules=[{"match": {"category": "Photos"}, "folder": "Pictures"}],
    )
    said = on_imap("check").out
    assert "Pictures" in said
    assert "Feeds/Tech" in said
    assert "Feeds/Photos" not in said
    assert not on_imap.database.exists()


def test_a_mistake_in_the_rules_touches_nothing(gateway, web):
    gateway.configure(web.serve("/feed", rss([post(1)])), dedup="folder")
    assert f'{gateway.rules}:4: unknown key "dedup" in the file; did you mean "dedupe"?' in gateway("run", status=2).err
    assert not web.requests
    assert list(gateway.home.iterdir()) == [gateway.rules]


def test_feed_text_cannot_steer_the_terminal(gateway):
    items = [{"id": "1", "title": "a\x1b]0;x\x07\x9b2J\u202eb", "content_text": "c\x1b[2Jd"}]
    gateway.configure(gateway.publish(json.dumps({"title": "t\x1b[31m", "items": items}).encode()))
    said = gateway("-v", "run").all + gateway("status").all + gateway("show", gateway.mail()[0]["X-Article-Id"]).all
    assert "a]0;x2Jb" in said
    assert not set(said) & set("\x1b\x07\x9b\u202e")


def test_secrets_in_addresses_reach_neither_output_nor_mail(gateway, web, monkeypatch):
    monkeypatch.setenv("FEED_KEY", "from-the-environment")
    good = web.serve("/feed", rss([post(1, link="#top", body='<a href="">x</a> <a href="#n">y</a>')], title=""))
    bad = web.serve("/bad", replying(401))
    query = "?token=in-the-query&k=${FEED_KEY}"
    gateway.configure(*(url.replace("//", "//me:in-the-address@") + query for url in (good, bad)))
    said = gateway("-v", "run").all + gateway("status", "--json").all + gateway("status").all
    (mail,) = gateway.mail()
    said += gateway("show", mail["X-Article-Id"]).all + mail.raw.decode() + mail.html
    assert web.seen("/feed")[0].path.endswith("k=from-the-environment")
    assert not [secret for secret in ("in-the-query", "in-the-address", "from-the-environment") if secret in said]


def test_progress_shows_on_a_terminal(gateway):
    gateway.configure(*(gateway.publish(rss([post(number)]), f"{number}.xml") for number in range(3)))
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=theirs, check=True)
    gateway.spawn("run", stdout=theirs).wait()
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while block := os.read(ours, 4096):
            screen += block
    assert b"Fetching" in screen
    assert b"3 delivered" in screen


@pytest.mark.parametrize("digest", [False, "1d", "07:00"])
def test_a_second_run_has_nothing_to_do(on_imap, web, digest):
    feed = {"url": web.serve("/feed", rss([post(1)])), "digest": digest}
    on_imap.configure(feed, stories={"alert": {}, "digest": {}})
    on_imap("run")
    assert on_imap("run").out == "Nothing is due.\n"
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(f'<img src="data:image/png;base64,{"A" * 200}&nbsp;AAAA">', id="entity inside a data URL"),
        pytest.param(f"&#{'1' * 5000};", id="huge character reference"),
        pytest.param("<div/>" * 50_000, id="many self-closed divs"),
    ],
)
def test_an_odd_body_stops_no_mail(gateway, body):
    mislabelled = gateway.publish(rss([post(3)]).replace(b"utf-8", b"undefined"), "mislabelled.xml")
    gateway.configure(mislabelled, gateway.publish(rss([post(1, body=body), post(2)])))
    gateway("run")
    assert len(gateway.mail()) == 3


def test_an_article_that_cannot_be_laid_out_goes_as_an_excerpt(gateway, monkeypatch):
    real_plain_text = layout.plain_text

    def failing_on_tables(body):
        if list(body.find_all("table")):
            raise ZeroDivisionError("stands for any bug in the layout")
        return real_plain_text(body)

    monkeypatch.setattr(layout, "plain_text", failing_on_tables)
    gateway.configure(gateway.publish(rss([post(1, body="<table><td>Figures</table>"), post(2)])))
    assert "excerpt" in gateway("run").err
    assert ["Figures" in mail.plain for mail in gateway.mail()] == [True, False]


def test_a_secret_in_a_feeds_path_stays_out_of_relative_links(gateway, web, monkeypatch):
    monkeypatch.setenv("FEED_KEY", "in-the-path")
    gateway.configure(
        web.serve("/in-the-path/feed", rss([post(1, link="posts/1")])).replace("in-the-path", "${FEED_KEY}")
    )
    gateway("run")
    (mail,) = gateway.mail()
    assert mail["X-Article-Link"].endswith("/posts/1")
    assert b"in-the-path" not in mail.raw


def test_backlog_ends_even_for_a_feed_that_is_always_cut_off(gateway):
    for last in (2, 5):
        gateway.configure(
            {"url": gateway.publish(rss(map(post, range(last))).removesuffix(b"</channel></rss>")), "backlog": 1}
        )
        gateway.poll()
    assert subjects(gateway.mail()) == titles(map(post, range(1, 5)))


def test_mail_does_not_wait_for_a_slow_feed(gateway, web):
    seen_meanwhile = []

    def slow(request):
        seen_meanwhile.append(len(eventually(gateway.mail, seconds=10)))
        replying(304)(request)

    hang_up = web.serve("/bad", lambda request: request.connection.close(), host=2)
    gateway.configure(web.serve("/feed", rss([post(1)])), hang_up, web.serve("/slow", slow, host=3))
    gateway("run")
    assert seen_meanwhile == [1]
