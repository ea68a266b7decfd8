"""Nothing lost and nothing doubled, whatever goes wrong in delivery."""

import resource
import signal
import threading
from contextlib import closing

import apsw
import pytest

from rss2imap.mailboxes.imap.mailbox import ImapMailbox
from tests.support.gateway import eventually
from tests.support.posts import post, prose, rss, subjects, titles
from tests.support.relay import once, relay

POSTS = [post(number) for number in range(20)]
BARE = "imap_capability = IMAP4rev1"


@pytest.fixture(autouse=True)
def settle_quickly(monkeypatch):
    monkeypatch.setattr(ImapMailbox, "settling_time", 0.3)


@pytest.mark.parametrize("settings", ["", BARE], ids=["extensions", "bare"])
@pytest.mark.parametrize("marker", [b"Append completed", b"X-Article-Id", b" APPEND ", b"Create completed"])
def test_the_connection_drops(on_own_server, settings, marker):
    gateway = on_own_server
    if settings:
        gateway.account.server.start(settings)
    with relay(gateway.account.server.port, once(marker)) as port:
        gateway.configure(gateway.publish(rss(POSTS)), **gateway.account.settings(port=port))
        assert "lost the connection" in gateway.poll(status=1).err
        gateway.poll()
    assert subjects(gateway.mail()) == titles(POSTS)


@pytest.mark.parametrize("marker", [b"Append completed", b"Store completed", b"EXPUNGE"])
def test_the_connection_drops_during_an_edit(on_imap, marker):
    on_imap.configure(on_imap.publish(rss([post(1)])))
    on_imap.poll()
    on_imap.account.flag(on_imap.mail()[0], "\\Flagged")
    with relay(on_imap.account.server.port, once(marker)) as port:
        on_imap.configure(on_imap.publish(rss([post(1, plus="First.")])), **on_imap.account.settings(port=port))
        on_imap.poll(status=1)
        on_imap.publish(rss([post(1, plus="Second.")]))
        on_imap.poll()
    (mail,) = on_imap.mail()
    assert "Second." in mail.plain
    assert mail.flags == {"\\Flagged"}


@pytest.mark.parametrize(
    "death", [pytest.param(signal.SIGKILL, id="SIGKILL"), pytest.param(signal.SIGTERM, id="SIGTERM")]
)
def test_death_after_the_server_stored_the_mail(on_imap, death):
    def kill():
        process.send_signal(death)
        process.wait()

    fault = once(b"Append completed", kill)
    with relay(on_imap.account.server.port, fault) as port:
        on_imap.configure(on_imap.publish(rss(POSTS)), **on_imap.account.settings(port=port))
        process = on_imap.spawn("run")
        assert "Traceback" not in process.communicate()[0]
        assert fault.happened
        on_imap.poll()
    assert subjects(on_imap.mail()) == titles(POSTS)


def test_killed_while_writing_a_maildir(gateway):
    posts = [post(number) for number in range(300)]
    gateway.configure(gateway.publish(rss(posts)))
    for least in (1, 70, 160):
        process = gateway.spawn("run", "--all")
        eventually(lambda least=least: len(list(gateway.home.glob("mail/*/new/*"))) >= least)
        process.kill()
        process.communicate()
    gateway.poll()
    assert subjects(gateway.mail()) == titles(posts)


def test_the_server_is_down_for_longer_than_bodies_are_kept(on_own_server):
    gateway = on_own_server
    gateway.configure(gateway.publish(rss(POSTS)), keep="1d")
    gateway.account.server.stop()
    gateway.poll(status=1)
    gateway.publish(rss([]))
    gateway.hours = 100
    gateway.poll(status=1)
    gateway.account.server.start()
    gateway.poll()
    assert subjects(gateway.mail()) == titles(POSTS)
    assert prose(0, 3) in gateway.mail()[0].plain


def test_a_full_mailbox(on_own_server):
    gateway = on_own_server
    gateway.account.server.start(max_mails=7)
    gateway.configure(gateway.publish(rss(POSTS)))
    for _ in range(7):
        said = gateway.poll(status=1).err
        assert "Quota exceeded" in said
        assert said.count("\n") == 1
    assert len(gateway.mail()) == 7
    gateway.account.server.start()
    gateway.poll()
    assert subjects(gateway.mail()) == titles(POSTS)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(dict(max_mail_bytes=20000), id="refused by the quota"),
        pytest.param(dict(settings=BARE, max_mail_bytes=20000), id="refused by a server without extensions"),
        pytest.param(dict(extra_capability="APPENDLIMIT=20000"), id="limit announced by APPENDLIMIT"),
    ],
)
def test_a_mail_too_large_arrives_reduced(on_own_server, options):
    gateway = on_own_server
    gateway.account.server.start(**options)
    posts = [post(1), post(2, body=prose(2, 30000)), post(3)]
    gateway.configure(gateway.publish(rss(posts)))
    gateway.poll()
    (reduced,) = [mail for mail in gateway.mail() if "too large" in mail.plain]
    assert subjects(gateway.mail()) == titles(posts)
    assert posts[1]["link"] in reduced.plain


def test_a_mail_refused_for_good_blocks_no_other_and_is_shown(on_own_server):
    gateway, rules = on_own_server, [{"match": {"title": "No 0 "}, "flags": ["flagged"]}]
    gateway.account.server.start(BARE)
    # The relay turns that one mail's flag into a system flag that the server does not know.
    with relay(gateway.account.server.port, rewrite=lambda data: data.replace(b"(\\Flagged)", b"(\\Unknown)")) as port:
        gateway.configure(gateway.publish(rss(POSTS)), rules=rules, **gateway.account.settings(port=port))
        for _ in range(5):
            gateway.poll(status=1)
        assert subjects(gateway.mail()) == titles(POSTS[1:])
        assert gateway.poll("-q").all == ""
        assert POSTS[0]["title"] in gateway("status", status=1).out
    gateway.configure("feed.xml", rules=rules)
    gateway.hours = 25
    gateway.poll()
    assert subjects(gateway.mail()) == titles(POSTS)


def test_a_mail_that_always_breaks_the_connection_blocks_no_other(on_server):
    with relay(on_server.account.server.port, lambda data: b"Subject: No 0 " in data) as port:
        on_server.configure(on_server.publish(rss(POSTS)), **on_server.account.settings(port=port))
        for _ in range(4):
            on_server.poll(status=1)
    assert subjects(on_server.mail()) == titles(POSTS[1:])


def test_a_folder_that_cannot_be_made_blocks_no_other(on_either):
    impossible = "/".join(["x" * 79] * 20)
    on_either.configure(on_either.publish(rss(POSTS)), rules=[{"match": {"title": "No 0 "}, "folder": impossible}])
    on_either.poll(status=1)
    assert subjects(on_either.mail()) == titles(POSTS[1:])
    on_either.configure("feed.xml")
    on_either("resend", "Journal")
    assert subjects(on_either.mail()) == titles(POSTS)
    assert "No mail is waiting" in on_either("status").out


@pytest.mark.parametrize(
    "room",
    [
        pytest.param(40_000, id="room for 40 kB"),
        pytest.param(200_000, id="room for 200 kB"),
        pytest.param(400_000, id="room for 400 kB"),
    ],
)
def test_a_full_disk(gateway, room):
    posts = [post(number) for number in range(150)]
    gateway.configure(gateway.publish(rss(posts)))
    process = gateway.spawn("run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    said = process.communicate()[0]
    assert process.returncode == 1
    assert "cannot write the database" in said
    assert "Traceback" not in said
    gateway.poll()
    assert subjects(gateway.mail()) == titles(posts)


def test_a_second_run_steps_aside(gateway, web):
    release = threading.Event()

    def held_back(request):
        release.wait(30)
        request.reply(200, rss(POSTS))

    gateway.configure(web.serve("/feed", held_back))
    first = gateway.spawn("run")
    eventually(lambda: web.requests)
    assert gateway.poll().out == "Another run is at work.\n"
    gateway("status")
    release.set()
    first.communicate()
    assert len(web.requests) == 1
    assert subjects(gateway.mail()) == titles(POSTS)


def test_a_folder_is_deleted_and_made_anew(on_server):
    on_server.configure(on_server.publish(rss([post(1)])))
    on_server.poll()
    with on_server.account.client() as client:
        client.delete_folder("Feeds")
    on_server.publish(rss([post(2), post(1)]))
    on_server.poll()
    on_server.publish(rss([post(2), post(1, plus="Its old UID is now that of post 2.")]))
    on_server.poll()
    assert subjects(on_server.mail()) == titles([post(2)])


def replace_with_garbage(database):
    database.write_bytes(b"junk" * 5000)


def overwrite_the_middle(database):
    whole = database.read_bytes()
    database.write_bytes(whole[:20480] + b"\xff" * 8192 + whole[28672:])


def mark_as_newer(database):
    with closing(apsw.Connection(str(database))) as connection:
        connection.pragma("user_version", 99)


def mark_as_foreign(database):
    with closing(apsw.Connection(str(database))) as connection:
        connection.pragma("application_id", 1)


@pytest.mark.parametrize(
    ("harm", "advice"),
    [
        pytest.param(replace_with_garbage, "rss2imap rebuild", id="garbage"),
        pytest.param(overwrite_the_middle, "rss2imap rebuild", id="damaged in the middle"),
        pytest.param(mark_as_newer, "upgrade", id="from a newer version"),
        pytest.param(mark_as_foreign, "not an rss2imap database", id="from another program"),
    ],
)
def test_a_database_that_cannot_be_used_is_left_untouched(gateway, harm, advice):
    gateway.configure(gateway.publish(rss(POSTS)))
    gateway.poll()
    harm(gateway.database)
    before = gateway.database.read_bytes()
    assert advice in gateway.poll(status=2).err
    assert gateway.database.read_bytes() == before
    assert len(gateway.mail()) == len(POSTS)
