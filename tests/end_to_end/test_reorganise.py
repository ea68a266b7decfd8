"""refile, set and resend."""

import itertools
import uuid
from contextlib import closing
from unittest.mock import patch

import apsw
import pytest

from rss2imap.mailboxes.imap.connection import Client
from rss2imap.mailboxes.maildir import Maildir
from rss2imap.model import DELETED, FLAGGED, SEEN
from tests.end_to_end import test_exactly_once
from tests.support.imap_relay import hanging_up, imitating, without
from tests.support.posts import NOW, post, rss

MOVES = [("move", Client, "move"), ("move", Client, "copy"), ("move", Maildir, "move")]


def number(mail):
    return int(str(mail["Subject"]).split()[1])


def places(gateway):
    return sorted((number(mail), mail.folder) for mail in gateway.mail())


def mail_of(gateway, wanted):
    (mail,) = (mail for mail in gateway.mail() if number(mail) == wanted)
    return mail


def senders(gateway):
    return {(str(mail["From"]), str(mail["List-Id"])) for mail in gateway.mail()}


def start(gateway, size=3, options=None, **settings):
    feed = gateway.publish(rss(map(post, range(size))))
    gateway.configure({"url": feed, "category": "Old"} | (options or {}), **settings)
    gateway.poll()
    return feed


def test_only_mail_that_is_where_we_put_it_moves_and_edits_follow(on_either):
    gateway, account = on_either, on_either.account
    feed = start(gateway, 5)
    account.delete(mail_of(gateway, 0))
    account.archive(mail_of(gateway, 1))
    account.flag(mail_of(gateway, 2), SEEN, FLAGGED)
    account.flag(mail_of(gateway, 3), DELETED)
    gateway("set", feed, "category=New")
    before = places(gateway), account.folders()
    assert "Feeds/Old -> Feeds/New: 2 mails" in gateway("refile", "--dry-run").out
    assert (places(gateway), account.folders()) == before

    gateway("refile")
    gateway.publish(rss(post(n, plus="Since corrected.") for n in range(5)))
    assert "refile" not in gateway.poll().all
    assert places(gateway) == [(1, "Archive"), (2, "Feeds/New"), (3, "Feeds/Old"), (4, "Feeds/New")]
    assert {SEEN, FLAGGED} <= mail_of(gateway, 2).flags and b"corrected" in mail_of(gateway, 2).raw
    assert "0 mails moved" in gateway("refile").out


def survives_every_kill(gateway):
    """The same mail is moved on from folder to folder, and each time the kill comes one step later."""
    feed = start(gateway, 2)
    gateway.account.flag(mail_of(gateway, 0), FLAGGED)
    for step in itertools.count():
        category = uuid.uuid4().hex[:6]
        gateway("set", feed, f"category={category}")
        with (
            patch.object(test_exactly_once, "CHANGES", test_exactly_once.CHANGES + MOVES),
            test_exactly_once.crashing_at("", step) as crashed_at,
        ):
            gateway("refile")
        gateway("refile")
        mail = sorted((number(each), each.folder, FLAGGED in each.flags) for each in gateway.mail())
        assert mail == [(0, f"Feeds/{category}", True), (1, f"Feeds/{category}", False)], crashed_at
        if not crashed_at:
            assert step > 8
            return


def test_a_kill_at_any_step(on_either):
    survives_every_kill(on_either)


def test_a_kill_at_any_step_without_move(on_imap):
    with imitating(on_imap, without("MOVE")) as heard:
        survives_every_kill(on_imap)
    assert "UID COPY" in heard.verbs()


@pytest.mark.parametrize("edited", [False, True])
def test_a_run_between_the_copy_and_the_next_refile(on_server, edited):
    gateway = on_server
    with imitating(gateway, without("MOVE"), hanging_up("UID COPY", carried_out=True)):
        feed = start(gateway, 1)
        gateway("set", feed, "category=New")
        gateway("refile", status=1)
    gateway.configure({"url": feed, "category": "New"})
    gateway.account.flag(gateway.mail("Feeds/New")[0], FLAGGED)
    gateway.publish(rss([post(0, plus="Since corrected." if edited else ""), post(1)]))
    gateway.poll()
    gateway("refile")
    assert places(gateway) == [(0, "Feeds/New"), (1, "Feeds/New")]
    assert FLAGGED in mail_of(gateway, 0).flags and (b"corrected" in mail_of(gateway, 0).raw) == edited


def test_all_revisions_move_and_then_expire(gateway):
    feed = start(gateway, 1, {"updates": "reply", "expire": "5d"})
    gateway.publish(rss([post(0, plus="Since corrected.")]))
    gateway.poll()
    gateway("set", feed, "category=New")
    gateway("refile")
    assert places(gateway) == [(0, "Feeds/New")] * 2
    for mail in gateway.mail():
        gateway.account.flag(mail, SEEN)
    gateway.hours = 6 * 24
    gateway.poll()
    assert not gateway.mail()


def test_a_waiting_edit_follows(gateway):
    feed = start(gateway, 1)
    for version in range(5):
        gateway.publish(rss([post(0, plus=f"Version{version}")]))
        gateway.poll()
    assert b"Version4" not in mail_of(gateway, 0).raw
    gateway("set", feed, "category=New")
    gateway("refile")
    gateway.hours = 72
    gateway.poll()
    assert places(gateway) == [(0, "Feeds/New")] and b"Version4" in mail_of(gateway, 0).raw


@pytest.mark.parametrize(("old", "new"), [("a.b", "a_b"), ("tech", "Tech")])
def test_two_names_for_one_folder_lose_nothing(on_either, old, new):
    feed = start(on_either, 1, {"category": old})
    on_either("set", feed, f"category={new}")
    on_either("refile")
    assert len(on_either.mail()) == 1


@pytest.mark.parametrize(
    ("dedupe", "category", "folders"),
    [("everywhere", "C", ["C"]), ("folder", "C", ["B", "C"]), ("folder", "B", ["B"])],
)
def test_an_article_of_two_feeds(gateway, dedupe, category, folders):
    feeds = [{"url": gateway.publish(rss([post(0)], name), name), "category": name} for name in "AB"]
    for some in (feeds[:1], feeds):
        gateway.configure(*some, dedupe=dedupe)
        gateway.poll()
    assert "0 mails moved" in gateway("refile").out
    gateway("set", "A", f"category={category}")
    assert "0 mails moved" in gateway("refile", "B").out
    gateway("refile", "A")
    assert places(gateway) == [(0, f"Feeds/{name}") for name in folders]


def test_dropped_and_pruned_articles_stay(gateway):
    feed = start(gateway, 2, keep="1d")
    new = {"url": feed, "category": "New"}
    gateway.configure(new, keep="1d", rules=[{"match": {"title": "No 0"}, "drop": True}])
    assert "a rule now drops" in gateway("refile").out
    gateway.publish(rss([post(2)]))
    gateway.hours = 72
    gateway.poll()
    gateway.configure(new | {"category": "Newer"}, rules=[{"match": {"text": "zzz"}, "folder": "Z"}])
    assert "no longer stored" in gateway("refile").out
    assert places(gateway) == [(0, "Feeds/Old"), (1, "Feeds/New"), (2, "Feeds/Newer")]


def test_a_run_mentions_refile_once(gateway):
    feed = start(gateway)
    gateway.rules.write_text("# A comment.\n" + gateway.rules.read_text())
    assert "refile" not in gateway.poll().all
    gateway.configure({"url": feed, "category": "New"})
    assert "refile" in gateway.poll("-q").all
    assert "refile" not in gateway.poll().all
    gateway.configure({"url": feed, "category": "New"}, gateway.publish(rss([post(9)]), "other.xml"))
    assert "refile" not in gateway.poll().all


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_sender_stays_through_two_new_addresses(gateway, by_hand):
    feed = start(gateway)
    for size, address in ((4, "second.xml"), (5, "third.xml")):
        gateway.publish(rss(map(post, range(size))), address)
        if by_hand:
            gateway.configure({"url": address, "category": "Old"})
        else:
            gateway("set", feed, f"url={address}")
        feed = address
        gateway.poll()
    assert len(gateway.mail()) == 5 and len(senders(gateway)) == 1


def test_a_new_address_keeps_the_title_and_waiting_mail(gateway):
    feed = start(gateway, 1)
    gateway.publish(rss([post(1)]))
    with patch("rss2imap.delivery.sender.MailSender.send_due"):
        gateway.poll(status=None)
    gateway("set", feed, f"url={gateway.publish(rss([post(2)], 'Renamed'), 'new.xml')}", "category=New")
    gateway("run")
    assert places(gateway) == [(0, "Feeds/Old"), (1, "Feeds/New"), (2, "Feeds/New")] and len(senders(gateway)) == 1


def test_set_takes_values_as_typed_and_removes_them(gateway):
    feed = start(gateway, 1)
    before = gateway.rules.read_text()
    assert "hunter2" not in gateway("set", feed, "name=007", "paused=true", "password=hunter2").all
    assert "name: '007'\n  paused: true\n" in gateway.rules.read_text()
    gateway("set", "007", "name=", "paused=", "password=")
    assert gateway.rules.read_text() == before


@pytest.mark.parametrize(
    "change",
    ["hunter2", "pasword=hunter2", "pasword=", "paused=maybe", "url=", "url=x.example/?key=hunter2", "proxy=hunter2"],
)
def test_a_bad_change_leaves_the_file(gateway, change):
    gateway.configure("feed.xml")
    before = gateway.rules.read_text()
    assert "hunter2" not in gateway("set", "feed.xml", "name=x", change, status=2).all
    assert gateway.rules.read_text() == before


def test_resend_since_and_dry_run(gateway):
    gateway.configure(gateway.publish(rss([post(0, date=NOW - 9 * 86400), post(1), post(2)])))
    gateway.poll()
    for each in (0, 1):
        gateway.account.delete(mail_of(gateway, each))
    said = gateway("resend", "--all", "--since", "7d", "--dry-run").out
    assert "No 1" in said and "1 mail to deliver, 1 there already" in said and len(gateway.mail()) == 1
    assert "1 mail delivered" in gateway("resend", "--all", "--since", "7d").out
    assert "1 mail delivered" in gateway("resend", "--all", "--since", "2001-01-31").out
    assert "a date" in gateway("resend", "--all", "--since", "soon", status=2).err
    gateway("set", "feed.xml", "category=New")
    assert "3 mails moved" in gateway("refile").out


def test_resend_counts_what_was_caught_up_as_backlog(gateway):
    start(gateway, 3, {"backlog": 1})
    gateway.publish(rss(map(post, range(6))))
    gateway("run", "--catch-up")
    assert "4 beyond the backlog" in gateway("resend", "--all").out
    assert [each for each, _ in places(gateway)] == [2, 5]


def test_resend_makes_one_digest(gateway):
    start(gateway, 3, {"digest": "1h"})
    gateway("resend", "--all")
    assert not gateway.mail()
    gateway.hours = 2
    gateway.poll()
    gateway.account.delete(*gateway.mail())
    for gateway.hours in (3, 4):
        gateway("resend", "--all")
        assert len(gateway.mail()) == 1


def test_the_sender_stays_if_the_first_address_was_never_recorded(gateway, web):
    """Release 1.0.0 did not record it."""
    gateway.configure(web.serve("/old", rss(map(post, range(3)))))
    gateway.poll()
    with closing(apsw.Connection(str(gateway.database))) as database:
        database.execute("UPDATE feeds SET state = json_remove(state, '$.first_address')")
    gateway.configure(web.serve("/new", rss(map(post, range(4)))))
    gateway.poll()
    assert len(gateway.mail()) == 4 and len(senders(gateway)) == 1


def test_back_to_an_earlier_address_with_articles_held_for_a_digest(gateway):
    first = start(gateway, 3, {"digest": "1h"})
    gateway.configure({"url": gateway.publish(rss(map(post, range(4))), "new.xml"), "digest": "1h"})
    gateway.poll()
    gateway("set", "new.xml", f"url={first}")
    gateway.hours = 2
    assert "0 new articles" in gateway.poll().out
    assert [(mail.folder, mail.subject) for mail in gateway.mail()] == [("Feeds", "Journal: 4 articles")]
