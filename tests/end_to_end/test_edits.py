import json
from unittest.mock import patch

import pytest

from rss2imap.errors import Error
from rss2imap.mail.readback import read_mail
from rss2imap.mailboxes.maildir import Maildir
from tests.support.posts import post, prose, rss, subjects, titles


def poll(gateway, *posts, **settings):
    gateway.configure(gateway.publish(rss(posts)), **settings)
    return gateway.poll("-v")


def test_replace_keeps_flags_and_leaves_the_readers_choices(on_either):
    poll(on_either, *map(post, range(5)))
    starred, deleted, moved, marked, _ = on_either.mail()
    on_either.account.flag(starred, "\\Flagged", "\\Seen")
    on_either.account.delete(deleted)
    on_either.account.archive(moved)
    on_either.account.flag(marked, "\\Deleted")
    said = poll(on_either, *(post(number, plus="Corrected.") for number in range(4)), post(4))
    assert "edited: No 0" in said.out
    assert "edit under the same keys" in said.out
    found = sorted((mail.subject[:4], mail.folder, "Corrected." in mail.plain, mail.flags) for mail in on_either.mail())
    assert found == [
        ("No 0", "Feeds", True, {"\\Flagged", "\\Seen"}),
        ("No 2", "Archive", False, set()),
        ("No 3", "Feeds", False, {"\\Deleted"}),
        ("No 4", "Feeds", False, set()),
    ]


def test_without_uidplus_the_old_mail_is_only_marked(on_own_server):
    on_own_server.account.server.start("imap_capability = IMAP4rev1")
    poll(on_own_server, post(1), post(2))
    on_own_server.account.flag(on_own_server.mail()[1], "\\Deleted")
    poll(on_own_server, post(1, plus="Corrected."), post(2))
    assert [mail.flags for mail in on_own_server.mail()] == [{"\\Deleted"}, {"\\Deleted"}, set()]


def test_reply_threads_the_new_version_under_the_old(on_either):
    for plus in (None, "Corrected."):
        poll(on_either, post(1, plus=plus), defaults={"updates": "reply"})
    old, new = sorted(on_either.mail(), key=lambda mail: "Corrected." in mail.plain)
    assert new["In-Reply-To"] == old["Message-ID"]
    assert old["Message-ID"] != new["Message-ID"]


def test_ignore_does_nothing(gateway):
    for plus in (None, "Corrected."):
        poll(gateway, post(1, plus=plus), defaults={"updates": "ignore"})
    assert ["Corrected." in mail.plain for mail in gateway.mail()] == [False]


def test_a_counter_does_not_churn_the_mailbox_but_its_last_value_arrives(gateway):
    seen = set()
    for count in range(40):
        gateway.hours = count / 2
        poll(gateway, post(1, plus=f"{count} comments"))
        (mail,) = gateway.mail()
        seen.add(mail["Message-ID"])
    assert len(seen) == 4
    assert "No mail is waiting" in gateway("status").out
    gateway.hours = 30
    gateway("run")
    assert ["39 comments" in mail.plain for mail in gateway.mail()] == [True]


def test_an_article_that_keeps_growing_is_kept_up_to_date(gateway):
    for update in range(8):
        poll(gateway, post(1, plus=prose("live", 15 * update)))
    assert [prose("live", 105)[-8:] in mail.html for mail in gateway.mail()] == [True]


def test_display_options_are_no_edit(gateway):
    poll(gateway, post(1, plus='<img src="/a.png">'))
    before = gateway.mail()[0].raw
    poll(
        gateway, post(1, plus='<img  class="new" src="/a.png" />'), defaults={"images": "none", "subject": "x {title}"}
    )
    assert [mail.raw for mail in gateway.mail()] == [before]


@pytest.mark.parametrize(("dedupe", "folders"), [("everywhere", 1), ("folder", 2)])
def test_one_article_in_several_feeds(on_either, dedupe, folders):
    for plus in (None, "Corrected."):
        feeds = [
            {"url": on_either.publish(rss([post(1, guid=name, plus=plus)]), name), "category": name[0]}
            for name in ("a1.xml", "a2.xml", "b1.xml")
        ]
        on_either.configure(*feeds, dedupe=dedupe)
        on_either.poll()
    mail = on_either.mail()
    assert len(mail) == len({each.folder for each in mail}) == folders
    assert all("Corrected." in each.plain for each in mail)


def test_an_article_dropped_in_one_feed_still_comes_from_another(gateway):
    muted = {"url": gateway.publish(rss([post(1)]), "muted.xml"), "name": "Muted"}
    for feeds in ([muted], [muted, gateway.publish(rss([post(1)]))]):
        gateway.configure(*feeds, rules=[{"match": {"feed": "Muted"}, "drop": True}])
        gateway.poll()
    assert subjects(gateway.mail()) == titles([post(1)])


@pytest.mark.parametrize(
    "later",
    [pytest.param({}, id="a long passage is cut"), pytest.param({"body": prose(2, 60)}, id="another text")],
)
def test_substantial_text_is_never_replaced_and_both_mails_are_one_thread(on_either, later):
    poll(on_either, post(1, plus=prose("passage", 45)))
    (old,) = on_either.mail()
    poll(on_either, post(1, **later))
    (new,) = [mail for mail in on_either.mail() if mail["Message-ID"] != old["Message-ID"]]
    assert len(on_either.mail()) == 2
    assert old["Message-ID"] in new["References"]


def test_another_text_under_the_same_guid_comes_although_the_first_was_deleted(gateway):
    poll(gateway, post(1))
    gateway.account.delete(*gateway.mail())
    poll(gateway, post(1, body=prose(2, 60)))
    assert len(gateway.mail()) == 1


def test_no_edit_waits_over_two_days_and_status_counts_it(gateway):
    for update in range(14):
        poll(gateway, post(1, plus=prose("live", 15 * update)))
    poll(gateway, post(1, plus=prose("live", 15 * 13) + " Over."))
    assert json.loads(gateway("status", "--json").out)["held"] == 1
    assert "1 article held" in gateway("status").out
    gateway.hours = 48
    gateway("run")
    assert ["Over." in mail.plain for mail in gateway.mail()] == [True]


def test_a_stale_copy_does_not_undo_a_correction(gateway):
    poll(gateway, post(1, plus="Corrected."))
    poll(gateway, post(1, plus="Mistaken.", date=post(1)["date"] - 3600))
    assert ["Corrected." in mail.plain for mail in gateway.mail()] == [True]


def test_a_backdated_edit_arrives_at_once_if_it_says_more_and_else_if_it_lasts(gateway):
    poll(gateway, post(1, plus="On Monday."), post(2, plus="On Monday."))
    earlier = post(1)["date"] - 3600
    poll(gateway, post(1, plus="On Friday, not Monday.", date=earlier), post(2, plus="On Friday.", date=earlier + 1))
    assert sorted("Friday" in mail.plain for mail in gateway.mail()) == [False, True]
    gateway.hours = 2
    gateway("run")
    assert ["Friday" in mail.plain for mail in gateway.mail()] == [True, True]


def test_an_edit_that_is_undone_reaches_the_mailbox(on_either):
    for plus in ("It is on.", "It is cancelled.", "It is on."):
        poll(on_either, post(1, plus=plus))
    on_either.hours = 2
    on_either("run")
    assert ["It is on" in mail.plain for mail in on_either.mail()] == [True]


def test_caches_that_flap_send_nothing_until_one_version_lasts(gateway):
    seen = set()
    for turn in range(13):
        gateway.hours = turn / 2
        poll(gateway, post(1, plus=("It is on.", "It is cancelled.")[turn % 2]))
        seen |= {mail["Message-ID"] for mail in gateway.mail()}
    assert len(seen) == 2
    gateway.hours += 2
    gateway("run")
    assert ["It is on" in mail.plain for mail in gateway.mail()] == [True]


def test_a_feed_that_lags_behind_another_does_not_undo_its_edit(gateway):
    gateway.configure("quick.xml", "slow.xml")
    for turn, plus in enumerate((None, "Corrected.", "Corrected.", "Corrected.")):
        gateway.hours = 2 * turn
        gateway.publish(rss([post(1, plus=plus)]), "quick.xml")
        gateway.publish(rss([post(1, xml=" " * turn)]), "slow.xml")
        gateway.poll()
    assert ["Corrected." in mail.plain for mail in gateway.mail()] == [True]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        pytest.param({"body": prose(1, 35)}, {"body": "[removed]"}, id="removed"),
        pytest.param({"body": prose(1, 5)}, {"body": None}, id="emptied"),
        pytest.param(
            {"body": prose(1, 4), "plus": prose("footer", 8)},
            {"body": "[deleted]", "plus": prose("footer", 8)},
            id="removed above a footer",
        ),
        pytest.param({"body": None}, {"body": None, "title": "Oil price falls"}, id="another headline"),
        pytest.param(
            {"title": "Ferry firm warns of cuts", "body": prose(1, 10)},
            {"title": "Ferry firm plans cuts", "body": prose(2, 10)},
            id="reworded",
        ),
        pytest.param({"plus": '<img src="/a.png"><img src="/b.png">'}, {"plus": "Sorry."}, id="the pictures go"),
        pytest.param({"audio": "https://journal.example/a.mp3"}, {}, id="the recording goes"),
    ],
)
def test_a_starred_mail_stays_beside_a_version_that_loses_most_of_it(gateway, first, later):
    poll(gateway, post(1, **first), post(2))
    (old,) = [mail for mail in gateway.mail() if not mail.subject.startswith("No 2")]
    gateway.account.flag(old, "\\Flagged", "\\Seen")
    poll(gateway, post(1, **later), post(2))
    assert len(gateway.mail()) == 3
    assert [mail.raw for mail in gateway.mail() if mail.flags] == [old.raw]


@pytest.mark.parametrize("kind", ["picture", "attachment"])
def test_a_file_that_cannot_be_fetched_again_is_not_lost(gateway, web, kind):
    content = b"\x89PNG" + bytes(range(256))
    address = web.serve("/a%20file.bin", content)
    picture, fields = (f'<img src="{address}">', {}) if kind == "picture" else ("", {"audio": address})
    options = {"images": "embed", "attach": True, "allow_private": True}
    poll(gateway, post(1, plus=f"{picture} First.", **fields), defaults=options)
    web.serve("/a%20file.bin", 503)
    poll(gateway, post(1, plus=f"{picture} Corrected.", **fields), defaults=options)
    carried = [[file.content for file in read_mail(mail.raw).files] for mail in gateway.mail()]
    assert carried == [[content]]
    assert "Corrected." in gateway.mail()[0].plain


def test_an_article_that_is_held_for_a_digest_is_not_wiped(gateway):
    for body in (prose(1, 20), "[removed]"):
        poll(gateway, post(1, body=body), defaults={"digest": "daily"})
    gateway.hours = 25
    gateway("run")
    assert [prose(1, 10) in mail.html for mail in gateway.mail()] == [True]


def test_a_waiting_edit_is_not_wiped_when_it_is_undone(gateway):
    poll(gateway, post(1, body="More soon."))
    with patch.object(Maildir, "list_new", side_effect=Error("the disk is away")):
        for fields in ({}, {"body": "More soon."}):
            gateway.publish(rss([post(1, **fields)]))
            gateway.poll(status=1)
    gateway.poll()
    assert any(prose(1, 60) in mail.html for mail in gateway.mail())


def test_an_article_in_two_folders_reaches_a_webhook_once(gateway, web):
    settings = {
        "dedupe": "folder",
        "outputs": {"hook": {"type": "webhook", "url": web.serve("/hook", 200)}},
        "rules": [{"match": {}, "to": "hook"}],
    }
    feeds = [{"url": gateway.publish(rss([post(1)]), f"{name}.xml"), "category": name} for name in "AB"]
    for count in (1, 2):
        gateway.configure(*feeds[:count], **settings)
        gateway.poll()
    assert len(gateway.mail()) == 2
    assert len(web.requests) == 1


@pytest.mark.parametrize("states", ["whole cut whole cut", "whole cut cut"])
def test_half_of_an_item_that_was_seen_whole_is_never_delivered(gateway, states):
    whole = rss([post(2), post(1)])
    documents = {"whole": whole, "cut": whole[: whole.rindex(b"</description>") - 300]}
    for state in states.split():
        gateway.configure(gateway.publish(documents[state]))
        gateway.poll()
    assert subjects(gateway.mail()) == titles([post(1), post(2)])
    assert prose(1, 60) in gateway.mail()[0].html


def test_a_version_that_is_mostly_new_comes_although_the_first_was_deleted(gateway):
    poll(gateway, post(1, plus=prose("dropped", 50)))
    gateway.account.delete(*gateway.mail())
    poll(gateway, post(1, plus=prose("added", 300)))
    assert len(gateway.mail()) == 1


def test_a_mail_that_is_known_only_by_its_headers_is_not_replaced_by_a_teaser(on_either):
    poll(on_either, post(1))
    on_either.lose_database()
    on_either("rebuild")
    poll(on_either, post(1, body="Subscribe to read on."))
    assert len(on_either.mail()) == 2


def test_held_edits_that_add_up_do_not_destroy_the_mail(gateway):
    def live_blog(first):
        return post(1, body=" ".join(prose(("entry", number), 30) for number in range(first, first + 4)))

    for first in range(8):
        poll(gateway, live_blog(first))
    gateway.hours = 48
    gateway("run")
    text = "".join(mail.html for mail in gateway.mail())
    assert [number for number in range(3, 11) if prose(("entry", number), 30) not in text] == []


def test_with_the_identity_option_an_edit_replaces_whatever_it_drops(gateway):
    for body in (prose(1, 60), prose(2, 60)):
        poll(gateway, post(1, body=body), defaults={"identity": "guid"})
    assert [prose(2, 60) in mail.html for mail in gateway.mail()] == [True]


def test_an_edit_waits_for_a_maildir_that_is_not_mounted(gateway):
    poll(gateway, post(1))
    away = gateway.account.root.rename(gateway.home / "away")
    gateway.publish(rss([post(1, plus="Corrected.")]))
    assert "mounted" in gateway.poll(status=1).err
    away.rename(gateway.account.root)
    gateway.poll()
    assert ["Corrected." in mail.plain for mail in gateway.mail()] == [True]


@pytest.mark.parametrize("deleted", [["new"], ["new", "old"]], ids=" and ".join)
def test_resend_after_an_interrupted_edit_leaves_the_latest_version(gateway, deleted):
    poll(gateway, post(1))
    gateway.publish(rss([post(1, plus="Corrected.")]))
    with patch.object(Maildir, "remove", side_effect=KeyboardInterrupt):
        gateway.poll(status=130)
    for mail in gateway.mail():
        if ("new" if "Corrected." in mail.plain else "old") in deleted:
            gateway.account.delete(mail)
    gateway("resend", "--all")
    assert ["Corrected." in mail.plain for mail in gateway.mail()] == [True]
    assert "No mail is waiting" in gateway("status").out


def test_a_full_text_element_is_shown_and_follows_an_edit(gateway):
    for plus, ending in ((None, "Tuesday"), ("Corrected.", "Wednesday")):
        poll(gateway, post(1, plus=plus, xml=f"<full-text>{prose(2, 400)} {ending}</full-text>"))
        (mail,) = gateway.mail()
        assert ending in mail.plain
