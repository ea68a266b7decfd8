import json
import time
from contextlib import contextmanager, suppress
from unittest.mock import patch

import pytest

from rss2imap.errors import Error
from rss2imap.store.digests import DigestQueue
from rss2imap.store.outbox import Outbox
from tests.support.gateway import Gateway, back_up
from tests.support.posts import post, rss
from tests.support.web import replying


class Clock:
    """Sets the gateway's clock to a local hour, counted from the start of a day that is some days ahead."""

    def __init__(self, gateway):
        self._gateway = gateway

    def poll_at(self, hour):
        today = time.localtime()
        moment = time.mktime((*today[:2], today.tm_mday + 2, 0, round(hour * 60), 0, 0, 0, -1))
        self._gateway.hours = (moment - time.time()) / 3600
        self._gateway.poll()


def listed(gateway, folder=None):
    """Returns the numbers of the posts in each digest."""
    mails = sorted(gateway.mail(folder), key=lambda mail: mail["Date"].datetime)
    return [[n for n in range(1, 10) if f'href="{post(n)["link"]}"' in mail.html] for mail in mails]


def publish(gateway, name, *numbers):
    return gateway.publish(rss(map(post, numbers), title=name), f"{name}.xml")


def test_one_mail_for_each_folder_at_each_set_time(on_either):
    clock = Clock(on_either)
    feeds = [
        {"url": publish(on_either, "a", 1), "category": "News"},
        {"url": publish(on_either, "b", 2), "category": "News", "digest": ["07:00", "18:00"]},
        {"url": publish(on_either, "c", 3), "category": "Fun"},
    ]
    on_either.configure(*feeds, defaults={"digest": "07:00"})
    clock.poll_at(6)
    clock.poll_at(6.9)
    assert not on_either.mail() and json.loads(on_either("status", "--json").out)["held"] == 3
    clock.poll_at(7.05)
    publish(on_either, "a", 4, 1), publish(on_either, "b", 5, 2)
    for hour in (7.1, 18.5, 19, 31.1, 32):
        clock.poll_at(hour)
    assert listed(on_either, "Feeds/News") == [[1, 2], [5], [4]]
    assert listed(on_either, "Feeds/Fun") == [[3]]
    assert json.loads(on_either("status", "--json").out)["held"] == 0


def test_a_machine_that_was_off_sends_one_digest_with_what_it_then_fetches(gateway):
    clock = Clock(gateway)
    gateway.configure({"url": publish(gateway, "a"), "digest": "07:00"})
    clock.poll_at(8)
    publish(gateway, "a", 2, 1)
    clock.poll_at(4 * 24 + 9)
    publish(gateway, "a", 3, 2, 1)
    clock.poll_at(4 * 24 + 10)
    assert listed(gateway) == [[1, 2]]


def test_daily_digests_do_not_drift(gateway):
    clock = Clock(gateway)
    gateway.configure(publish(gateway, "a", 1), publish(gateway, "b", 2), defaults={"digest": "daily"})
    for hour in (8, 32.5):
        clock.poll_at(hour)
    publish(gateway, "a", 3, 1)
    for hour, mails in ((50, 2), (55.9, 2), (56.1, 3)):
        clock.poll_at(hour)
        assert len(gateway.mail()) == mails
    assert {mail["From"].addresses[0].display_name for mail in gateway.mail()} == {"a", "b"}


@pytest.mark.parametrize("digest", ["daily", "6h"])
def test_a_daily_run_sends_a_digest_every_day(gateway, digest):
    clock = Clock(gateway)
    gateway.configure(publish(gateway, "a"), defaults={"digest": digest})
    for day in range(4):
        publish(gateway, "a", *range(day + 1, 0, -1))
        clock.poll_at(8 + day * 24.02)
    assert listed(gateway) == [[1, 2], [3], [4]]


@pytest.mark.parametrize("digest", ["07:00", "daily"])
def test_held_articles_go_by_the_rules_of_the_day_on_which_their_digest_comes(gateway, digest):
    clock, feed = Clock(gateway), publish(gateway, "a", 1, 2, 3)
    gateway.configure({"url": feed, "category": "Nwes", "digest": digest})
    clock.poll_at(8)
    gateway.configure({"url": feed, "category": "News"}, rules=[{"match": {"title": "No 2"}, "drop": True}])
    clock.poll_at(9)
    assert not gateway.mail()
    clock.poll_at(33)
    assert listed(gateway) == listed(gateway, "Feeds/News") == [[1, 3]]
    assert "Listed in a digest for Feeds/News" in gateway("why", post(1)["link"]).out
    assert "Dropped on" in gateway("why", post(2)["link"]).out


def test_a_dry_run_says_what_would_wait_for_a_digest(gateway):
    gateway.configure(publish(gateway, "a", 1), defaults={"digest": "07:00", "category": "News"})
    assert "-> a digest in Feeds/News" in gateway("run", "--dry-run").out


@pytest.mark.parametrize("step", [(Outbox, "add_notification"), (DigestQueue, "release"), (Outbox, "save_state")])
def test_each_article_is_in_one_digest_after_a_crash(gateway, step):
    clock = Clock(gateway)
    gateway.configure(publish(gateway, "a", 1), publish(gateway, "b", 2), defaults={"digest": "07:00"})
    clock.poll_at(6)
    with patch.object(*step, side_effect=KeyboardInterrupt) as crash, suppress(AssertionError):
        clock.poll_at(7.1)
    assert crash.called
    for hour in (7.2, 32):
        clock.poll_at(hour)
    assert listed(gateway) == [[1, 2]]


@pytest.mark.parametrize("digest", ["07:00", "daily"])
def test_a_restored_database_leaves_out_what_later_digests_had(on_either, digest):
    clock = Clock(on_either)
    on_either.configure(publish(on_either, "a", 1), defaults={"digest": digest})
    clock.poll_at(8)
    restore = back_up(on_either)
    publish(on_either, "a", 2, 1)
    clock.poll_at(33)
    restore()
    publish(on_either, "a", 3, 2, 1)
    clock.poll_at(57)
    assert listed(on_either) == [[1, 2], [3]]


def test_two_machines_share_out_the_articles_of_their_digests(on_either, web):
    (on_either.home / "laptop").mkdir()
    machines = [on_either, Gateway(on_either.home / "laptop", on_either.account)]
    url = web.serve("/feed", rss([post(1)]))
    for machine in machines:
        machine.configure(url, defaults={"digest": "07:00"})
        Clock(machine).poll_at(6)
    for turn, (hour, latest) in enumerate([(7.1, 2), (7.2, 2), (31.1, 3), (31.2, 4), (55.1, 4)]):
        web.serve("/feed", rss(map(post, range(1, latest + 1))))
        Clock(machines[turn % 2]).poll_at(hour)
        assert json.loads(machines[turn % 2]("status", "--json").out)["held"] == 0
    assert listed(on_either) == [[1, 2], [3], [4]]


def test_rebuild_finds_a_digest_that_the_reader_has_moved(on_either):
    clock = Clock(on_either)
    on_either.configure(publish(on_either, "a", 1), defaults={"digest": "07:00"})
    for hour in (6, 8):
        clock.poll_at(hour)
    on_either.account.archive(on_either.mail()[0])
    on_either.lose_database()
    on_either("rebuild")
    publish(on_either, "a", 2, 1)
    for hour in (9, 32):
        clock.poll_at(hour)
    assert listed(on_either) == [[1], [2]]


def test_a_lost_part_of_a_long_digest_is_all_that_comes_again(gateway):
    clock = Clock(gateway)
    gateway.configure(publish(gateway, "a", *range(1, 201)), defaults={"digest": "07:00"})
    clock.poll_at(6)
    restore = back_up(gateway)
    clock.poll_at(8)
    lost, *others = gateway.mail()
    gateway.account.delete(lost)
    restore()
    clock.poll_at(9)
    keys = [key for mail in gateway.mail() for key in mail["X-Digest-Articles"].split()]
    assert others and len(keys) == len(set(keys)) == 200


def test_the_top_stories_do_not_stand_in_for_a_digest(gateway):
    clock = Clock(gateway)
    url = gateway.publish(rss([post(1, date=None)]))
    gateway.configure({"url": url, "digest": "09:00", "folder": "Feeds/Digests"}, stories={"digest": "07:00"})
    clock.poll_at(6)
    restore = back_up(gateway)
    clock.poll_at(7.1)
    restore()
    clock.poll_at(9.1)
    assert {mail["From"].addresses[0].display_name for mail in gateway.mail()} == {"Top stories", "Digests digest"}


@pytest.mark.parametrize("digest", ["07:00", {"every": ["07:00"]}])
def test_the_story_digest_waits_for_its_time_and_has_pictures(gateway, web, digest):
    clock = Clock(gateway)
    picture = web.serve("/a.png", replying(200, b"\x89PNG" + bytes(50)))
    url = web.serve("/feed", rss([post(1, date=None, plus=f"<img src='{picture}'>")]))
    gateway.configure({"url": url, "images": "embed"}, stories={"digest": digest})
    for hour, mails in ((5, 0), (6.9, 0), (7.1, 1), (8, 1)):
        clock.poll_at(hour)
        assert len(gateway.mail("Feeds/Digests")) == mails
    assert listed(gateway, "Feeds/Digests") == [[1]]
    assert 'src="cid:' in gateway.mail("Feeds/Digests")[0].html


@pytest.mark.parametrize("written", ["7:00", "Mon 7:00, fri 18:00", "[7:00, sat 9am]", "DAILY", "90m", "no"])
def test_times_need_no_quotes(gateway, written):
    gateway.rules.write_text(f"maildir: mail\ndefaults:\n  digest: {written}\n")
    assert not gateway("check").err


@pytest.mark.parametrize("written", ["25:00", "[07:00, daily]", "[]", "mon", "7", "10s"])
def test_a_wrong_time_is_named_with_its_line(gateway, written):
    gateway.rules.write_text(f"maildir: mail\ndefaults:\n  digest: {written}\n")
    assert 'rules.yaml:3: "digest" takes a time such as' in gateway("check", status=2).err


def test_a_briefing_in_parts_is_read(gateway, web):
    parts = [{"type": "thinking", "text": "Let me see."}, {"type": "text", "text": "All is "}, {"text": "quiet."}]
    answer = json.dumps({"choices": [{"message": {"content": parts}}]}).encode()
    briefing = {"url": web.serve("/v1/chat/completions", replying(200, answer)), "model": "m"}
    gateway.configure(publish(gateway, "a", 1), stories={"digest": "daily", "briefing": briefing})
    gateway.poll()
    (digest,) = gateway.mail("Feeds/Digests")
    assert "All is quiet." in digest.plain and "Let me see" not in digest.plain


@contextmanager
def waiting(gateway, digest):
    """What is polled in this block waits for its digest, or else for the mailbox. It is delivered after the block."""
    with patch("rss2imap.delivery.lockout.open_mailbox", side_effect=Error("the server is down")):
        yield lambda: gateway.poll(status=0 if digest else 1)
    gateway.hours += 48
    gateway.poll()


waits = pytest.mark.parametrize("digest", [pytest.param("daily", id="held"), pytest.param(False, id="queued")])


@waits
@pytest.mark.parametrize(("dedupe", "others"), [("everywhere", {"drop": True}), ("folder", {"folder": "Rest"})])
def test_a_waiting_article_is_not_judged_by_another_feeds_tags(gateway, digest, dedupe, others):
    feeds = [gateway.publish(rss([]), name) for name in ("a.xml", "b.xml")]
    rules = [{"match": {"tag": "linux"}, "folder": "Linux"}, {"match": {"not": {"tag": "linux"}}} | others]
    gateway.configure(*feeds, defaults={"digest": digest}, rules=rules, dedupe=dedupe)
    gateway.publish(rss([post(1, tag="news")]), "a.xml")
    gateway.poll()
    with waiting(gateway, digest) as poll:
        gateway.publish(rss([post(1, tag="linux")]), "b.xml")
        poll()
    assert listed(gateway, "Linux") == [[1]]


@waits
def test_another_feed_can_bring_an_article_that_was_dropped_while_it_waited(gateway, digest):
    feeds = [{"url": publish(gateway, "a", 1), "digest": digest}, publish(gateway, "b")]
    gateway.configure(*feeds)
    with waiting(gateway, digest) as poll:
        poll()
        gateway.configure(*feeds, rules=[{"match": {"feed": "a.xml"}, "drop": True}])
    assert not gateway.mail()
    publish(gateway, "b", 1)
    gateway.poll()
    assert listed(gateway) == [[1]]


def test_a_held_article_does_not_join_its_own_mail_in_a_merged_folder(gateway):
    single, held = {"url": publish(gateway, "a", 1)}, {"url": publish(gateway, "b", 1), "digest": "daily"}
    gateway.configure(single, held | {"category": "Apart"}, dedupe="folder")
    gateway.poll()
    gateway.configure(single, held, dedupe="folder")
    gateway.hours = 48
    gateway.poll()
    assert listed(gateway) == [[1]]
