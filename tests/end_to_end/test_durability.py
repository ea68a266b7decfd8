"""What a power cut leaves of the database, on a disk that keeps only what SQLite has synced."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import apsw
import pytest

from rss2imap.mailboxes.imap.mailbox import ImapMailbox
from rss2imap.mailboxes.maildir import Maildir
from rss2imap.model import MAIL, Phase
from rss2imap.store.database import open_store
from tests.support.posts import post, prose, rss, subjects, titles


class Disk(apsw.VFS):
    """Every database is opened through this. `synced` has each file's bytes as they were at its last xSync."""

    def __init__(self):
        self.synced = {}
        self._real = apsw.vfs_names()[0]
        super().__init__("recording", self._real, makedefault=True)

    def xOpen(self, name, flags):
        return File(self.synced, self._real, name, flags)

    def xDelete(self, name, sync_directory):
        self.synced.pop(Path(name).name, None)
        super().xDelete(name, sync_directory)

    def close(self):
        apsw.set_default_vfs(self._real)
        self.unregister()


class File(apsw.VFSFile):
    def __init__(self, synced, real, name, flags):
        super().__init__(real, name, flags)
        self._synced, self._path = synced, name.filename() if isinstance(name, apsw.URIFilename) else name

    def xSync(self, flags):
        super().xSync(flags)
        self._synced[Path(self._path).name] = self.xRead(self.xFileSize(), 0)


class Append(NamedTuple):
    message_ids: set[str]
    synced: dict[str, bytes]  # just before the mailbox was given the mail


@pytest.fixture
def disk():
    with closing(Disk()) as disk:
        yield disk


@pytest.fixture
def appends(disk, monkeypatch):
    seen = []

    def recording(real_append):
        def append(mailbox, folder, emails):
            seen.append(Append({email.message_id for email in emails}, dict(disk.synced)))
            return real_append(mailbox, folder, emails)

        return append

    for kind in (ImapMailbox, Maildir):
        monkeypatch.setattr(kind, "append", recording(kind.append))
    return seen


def after_power_cut(synced, directory):
    """Writes the files that were synced into the directory, and returns the database's path."""
    directory.mkdir(exist_ok=True)
    for name, content in synced.items():
        (directory / name).write_bytes(content)
    return str(directory / "rules.db")


def in_doubt(database):
    with open_store(database, "read") as store:
        states = [row.state for row in store.outbox.rows_of_output(MAIL)]
    return {state.message_id for state in states if state.phase is Phase.IN_DOUBT}


def test_the_disk_loses_a_commit_that_was_not_synced(disk, tmp_path):
    """If it did not, the other tests here would prove nothing."""
    with open_store(str(tmp_path / "rules.db"), "write") as store:
        with store.transaction(durable=True):
            store.set_checkpoint("synced", 1)
        with store.transaction():
            store.set_checkpoint("only written", 1)
        database = after_power_cut(disk.synced, tmp_path / "cut")
    with open_store(database, "read") as store:
        assert store.checkpoint("synced") == 1
        assert store.checkpoint("only written") is None


def test_each_batch_is_marked_on_disk_before_it_is_sent(on_either, appends, tmp_path):
    on_either.configure(on_either.publish(rss(map(post, range(30)))))
    on_either.poll()
    assert len(appends) > 1
    for number, append in enumerate(appends):
        assert in_doubt(after_power_cut(append.synced, tmp_path / f"cut{number}")) == append.message_ids


def test_an_edit_is_marked_on_disk_before_it_is_sent(on_either, appends, tmp_path):
    on_either.configure(on_either.publish(rss([post(1)])))
    on_either.poll()
    on_either.publish(rss([post(1, plus=prose("more", 12))]))
    on_either.poll()
    _, edit = appends
    assert in_doubt(after_power_cut(edit.synced, tmp_path / "cut")) == edit.message_ids


def test_a_power_cut_while_sending_loses_no_article_that_has_left_its_feed(gateway, appends):
    posts = [post(number) for number in range(30)]
    gateway.configure(gateway.publish(rss(posts)))
    gateway.poll()
    # This goes back to a moment when the first batch was stored, and nothing had been synced since its mark.
    first = appends[0]
    for mail in gateway.mail():
        if mail["Message-ID"] not in first.message_ids:
            gateway.account.delete(mail)
    gateway.lose_database()
    after_power_cut(first.synced, gateway.home)

    gateway.publish(rss([]))
    gateway.poll()
    assert subjects(gateway.mail()) == titles(posts)
