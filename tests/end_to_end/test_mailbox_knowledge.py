"""Each article is there once, in its latest version, though the mailbox changes behind the database's back."""

import re
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from rss2imap.errors import Error
from rss2imap.mailboxes.imap.mailbox import ImapMailbox
from rss2imap.mailboxes.maildir import Maildir
from tests.support.gateway import Gateway, back_up
from tests.support.imap_relay import hanging_up, imitating, without
from tests.support.maildir import MaildirAccount
from tests.support.posts import post, rss

SEEN, FLAGGED, DELETED = "\\Seen", "\\Flagged", "\\Deleted"


@pytest.fixture(autouse=True)
def settle_at_once(monkeypatch):
    monkeypatch.setattr(ImapMailbox, "settling_time", 0)


def article(number, version=1, **changes):
    return post(number, plus=f"Version {version}.", **changes)


def poll(gateway, *posts, status=0, **options):
    """Each poll is an hour after the one before."""
    gateway.hours += 1
    gateway.configure({"url": gateway.publish(rss(posts))} | options)
    return gateway.poll(status=status)


def version_of(mail):
    return int(mail.subject.split()[1]), int(re.search(r"Version (\d+)", mail.plain)[1])


def versions(gateway, folder=None):
    """The article and the version that each mail shows."""
    return sorted(map(version_of, gateway.mail(folder)))


def mail_of(gateway, number, version=1):
    (mail,) = [mail for mail in gateway.mail() if version_of(mail) == (number, version)]
    return mail


@contextmanager
def failing(gateway, verb, method, carried_out):
    """Delivery breaks off at this IMAP command, or at this method of a Maildir."""
    real = getattr(Maildir, method)

    def fail(maildir, folder, mails):
        if carried_out or not mails:
            real(maildir, folder, mails)
        if mails:
            raise Error("the disk went away")

    is_maildir = isinstance(gateway.account, MaildirAccount)
    with patch.object(Maildir, method, fail) if is_maildir else imitating(gateway, hanging_up(verb, carried_out)) as it:
        yield it


def losing_the_reply(gateway):
    return failing(gateway, "APPEND", "append", carried_out=True)


def losing_the_mail(gateway):
    return failing(gateway, "APPEND", "append", carried_out=False)


def stopping_before_the_removal(gateway):
    return failing(gateway, "UID STORE", "remove", carried_out=False)


def stall(gateway, *posts):
    """Polls while the server sits on the APPEND. Returns the mail, which the server may yet store."""
    with losing_the_mail(gateway) as heard:
        poll(gateway, *posts, status=1)
    return heard[-1].mails[0]


interruptions = pytest.mark.parametrize(
    "interrupted",
    [
        pytest.param(losing_the_reply, id="reply lost"),
        pytest.param(stopping_before_the_removal, id="old mail not yet removed"),
    ],
)


def test_a_lost_reply_doubles_nothing(on_either):
    with losing_the_reply(on_either):
        poll(on_either, article(1), article(2), status=1)
    assert versions(on_either) == [(1, 1), (2, 1)]
    poll(on_either, article(1), article(2), article(3))
    assert versions(on_either) == [(1, 1), (2, 1), (3, 1)]


def test_mail_whose_reply_was_lost_is_edited(on_either):
    with losing_the_reply(on_either):
        poll(on_either, article(1), status=1)
    poll(on_either, article(1, 2))
    assert versions(on_either) == [(1, 2)]


def test_a_late_second_copy_is_removed_and_the_flags_of_both_are_kept(on_server):
    late = stall(on_server, article(1))
    poll(on_server, article(1))
    on_server.account.flag(mail_of(on_server, 1), SEEN)
    on_server.account.store("Feeds", late, FLAGGED)
    poll(on_server, article(1), article(2))
    assert versions(on_server) == [(1, 1), (2, 1)]
    assert mail_of(on_server, 1).flags == {SEEN, FLAGGED}


@pytest.mark.parametrize(
    "sent_meanwhile",
    [pytest.param([2], id="edited before it was sent again"), pytest.param([1, 2], id="edited after that")],
)
def test_a_late_copy_of_an_earlier_version_gives_way_to_the_edit(on_server, sent_meanwhile):
    late = stall(on_server, article(1))
    for version in sent_meanwhile:
        poll(on_server, article(1, version))
    on_server.account.store("Feeds", late, FLAGGED)
    poll(on_server, article(1, 2), article(2))
    assert versions(on_server) == [(1, 2), (2, 1)]
    assert mail_of(on_server, 1, 2).flags == {FLAGGED}


def test_an_edit_replaces_both_a_mail_and_its_late_copy(on_server):
    late = stall(on_server, article(1))
    poll(on_server, article(1))
    on_server.account.store("Feeds", late, FLAGGED)
    poll(on_server, article(1, 2))
    assert versions(on_server) == [(1, 2)]
    assert mail_of(on_server, 1, 2).flags == {FLAGGED}


def test_a_restored_database_sends_nothing_again_and_edits_what_was_sent_since(on_either):
    poll(on_either, article(1))
    restore = back_up(on_either)
    poll(on_either, article(1, 2), article(2), article(3))
    on_either.account.flag(mail_of(on_either, 2), FLAGGED)
    restore()
    poll(on_either, article(1, 2), article(2, 2), article(3), article(4))
    assert versions(on_either) == [(1, 2), (2, 2), (3, 1), (4, 1)]
    assert mail_of(on_either, 2, 2).flags == {FLAGGED}
    poll(on_either, article(1, 3), article(2, 2), article(3, 2), article(4))
    assert versions(on_either) == [(1, 3), (2, 2), (3, 2), (4, 1)]


@pytest.mark.parametrize("waiting", [pytest.param(1, id="first mail"), pytest.param(2, id="edit")])
def test_a_version_that_waits_in_a_restored_database_never_replaces_a_later_mail(on_either, waiting):
    if waiting > 1:
        poll(on_either, article(1))
    with losing_the_mail(on_either):
        poll(on_either, article(1, waiting), status=1)
    restore = back_up(on_either)
    poll(on_either, article(1, waiting))
    poll(on_either, article(1, 3))
    restore()
    poll(on_either, article(2))
    assert versions(on_either) == [(1, 3), (2, 1)]


@pytest.mark.parametrize("first", [(), ("rebuild",), ("rebuild", "run --all"), ("resend --all",)], ids=", ".join)
def test_resend_from_a_restored_database_brings_no_earlier_version_back(on_either, first):
    poll(on_either, article(1))
    restore = back_up(on_either)
    poll(on_either, article(1, 2))
    restore()
    for command in (*first, "resend --all"):
        on_either(*command.split())
    assert versions(on_either) == [(1, 2)]
    poll(on_either, article(1, 3))
    assert versions(on_either) == [(1, 3)]


@pytest.fixture
def machines(on_either):
    (on_either.home / "laptop").mkdir()
    return on_either, Gateway(on_either.home / "laptop", on_either.account)


def test_two_machines_take_turns_with_articles_and_edits(machines):
    turns = [
        [(1, 1)],
        [(1, 1), (2, 1)],
        [(1, 1), (2, 2), (3, 1)],
        [(1, 2), (2, 2), (3, 1)],
        [(1, 3), (2, 2), (3, 1)],
        [(1, 3), (2, 3), (3, 2)],
    ]
    for turn, feed in enumerate(turns):
        machine = machines[turn % 2]
        machine.hours = turn
        poll(machine, *(article(*each) for each in feed))
        assert versions(machine) == feed


def test_two_machines_send_an_article_that_two_feeds_carry_once(machines):
    def take_turn(machine, hour, first, second):
        machine.hours = hour
        feeds = {"A": first, "B": second}
        machine.configure(*({"url": machine.publish(rss(feeds[name]), name), "category": name} for name in feeds))
        machine.poll()

    desktop, laptop = machines
    take_turn(laptop, 0, [article(1)], [article(2)])
    take_turn(desktop, 0.1, [article(1), article(3)], [article(2)])
    take_turn(laptop, 0.2, [article(1)], [article(2), article(3, guid="b-3")])
    assert versions(laptop, "Feeds/A") == [(1, 1), (3, 1)]
    assert versions(laptop, "Feeds/B") == [(2, 1)]


def test_edits_go_on_in_a_renamed_folder(on_either):
    poll(on_either, article(1), article(2), category="Old")
    on_either.account.flag(mail_of(on_either, 1), FLAGGED)
    on_either.account.rename("Feeds/Old", "Feeds/New")
    poll(on_either, article(1, 2), article(2), category="New")
    assert versions(on_either, "Feeds/New") == [(1, 2), (2, 1)]
    assert mail_of(on_either, 1, 2).flags == {FLAGGED}
    assert "Feeds/Old" not in on_either.account.folders()
    assert "No mail is waiting" in on_either("status").out


def test_expiry_goes_on_in_a_renamed_folder(on_either):
    poll(on_either, article(1), article(2), category="Old", expire="2d")
    on_either.account.flag(mail_of(on_either, 1), SEEN)
    on_either.account.rename("Feeds/Old", "Feeds/New")
    on_either.hours = 72
    poll(on_either, article(1), article(2), category="New", expire="2d")
    assert versions(on_either) == [(2, 1)]


@interruptions
def test_a_flag_set_during_an_interrupted_edit_is_kept(on_either, interrupted):
    poll(on_either, article(1))
    with interrupted(on_either):
        poll(on_either, article(1, 2), status=1)
    on_either.account.flag(mail_of(on_either, 1, 1), FLAGGED)
    on_either.account.flag(mail_of(on_either, 1, 2), SEEN)
    poll(on_either, article(1, 2))
    assert versions(on_either) == [(1, 2)]
    assert mail_of(on_either, 1, 2).flags == {FLAGGED, SEEN}


@interruptions
def test_deleting_the_new_version_during_an_interrupted_edit_does_not_lose_the_article(on_either, interrupted):
    poll(on_either, article(1))
    with interrupted(on_either):
        poll(on_either, article(1, 2), status=1)
    on_either.account.delete(mail_of(on_either, 1, 2))
    poll(on_either, article(1, 2))
    assert len(on_either.mail()) == 1
    poll(on_either, article(1, 3))
    assert versions(on_either) == [(1, 3)]


def test_an_edit_finds_its_mail_under_a_new_uidvalidity(on_server):
    poll(on_server, article(1), article(2))
    before = on_server.mail()
    with on_server.account.client() as client:
        client.delete_folder("Feeds")
        client.create_folder("Feeds")
    for mail in reversed(before):
        on_server.account.store("Feeds", mail.raw)
    poll(on_server, article(1, 2), article(2))
    assert versions(on_server) == [(1, 2), (2, 1)]


def test_there_is_no_login_when_there_is_nothing_to_write(on_server):
    poll(on_server, article(1), article(2))
    poll(on_server, article(1, 2), article(2))
    with imitating(on_server) as heard:
        for day in range(3):
            on_server.hours = 2 + 24 * day
            poll(on_server, article(1, 2), article(2))
    assert heard == []


def test_the_cost_of_an_edit_does_not_grow_with_the_folder(on_server):
    def cost_of_an_edit(version, size):
        others = [article(number) for number in range(1, size)]
        poll(on_server, article(0, version - 1), *others)
        with imitating(on_server) as heard:
            poll(on_server, article(0, version), *others)
        answers = b"".join(heard.answers)
        return {"commands": len(heard), "headers": answers.count(b"BODY["), "mails listed": answers.count(b" FETCH (")}

    in_a_small_folder = cost_of_an_edit(2, size=3)
    assert in_a_small_folder["headers"] > 0
    assert cost_of_an_edit(3, size=80) == in_a_small_folder


def test_the_server_is_never_asked_to_search(on_server):
    stall(on_server, article(1))
    with imitating(on_server) as heard:
        poll(on_server, article(1))
        on_server.lose_database()
        poll(on_server, article(1, 2), article(2))
        on_server("rebuild")
        on_server("resend", "--all")
        on_server.account.flag(mail_of(on_server, 2), SEEN)
        on_server.hours = 72
        poll(on_server, expire="1d")
    assert versions(on_server) == [(1, 2)]
    assert not {"SEARCH", "UID SEARCH"} & set(heard.verbs())


def test_a_server_that_names_no_uids_has_each_version_once_and_the_old_ones_marked(on_server):
    def silent_about_uids(command, ask):
        return re.sub(rb"\[APPENDUID .*?\] ", b"", ask(command))

    with imitating(on_server, silent_about_uids, without("UIDPLUS")) as heard:
        for version in (1, 2, 3):
            poll(on_server, article(1, version), article(2))
    found = {version_of(mail): mail.flags for mail in on_server.mail()}
    assert found == {(1, 1): {DELETED}, (1, 2): {DELETED}, (1, 3): set(), (2, 1): set()}
    assert len(on_server.mail()) == len(found)
    assert not {"EXPUNGE", "UID EXPUNGE", "CLOSE"} & set(heard.verbs())


def test_edits_of_an_article_that_two_feeds_show_go_on_in_a_renamed_folder(on_either):
    def poll_both(version, category):
        feeds = on_either.publish(rss([article(1, version)])), on_either.publish(rss([article(1)]), "lagging.xml")
        on_either.configure(*feeds, defaults={"category": category}, rules=[{"match": {"tag": "ad"}, "drop": True}])
        on_either.poll()

    poll_both(1, "Old")
    on_either.account.rename("Feeds/Old", "Feeds/New")
    poll_both(2, "New")
    assert versions(on_either) == versions(on_either, "Feeds/New") == [(1, 2)]
