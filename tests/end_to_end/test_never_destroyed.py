"""Two gateways, edits, expiry and a reader, all interleaved: no last copy and nothing marked is ever removed.

One gateway is stopped between two of its steps in the mailbox, and the other, or the reader, acts in that gap.
"""

import random
import re
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from rss2imap.mailboxes.imap.mailbox import ImapMailbox
from rss2imap.mailboxes.maildir import Maildir
from tests.support.gateway import Gateway
from tests.support.posts import post, rss

SEEN = "\\Seen"
STEPS = ("list_new", "read", "content", "add_flags", "remove")


def number_of(mail):
    return int(re.search(r"No (\d+) ", mail.subject)[1])


class World:
    """Even articles come from a feed that never expires, and odd ones from a feed that soon does."""

    def __init__(self, first, seed):
        (first.home / "other").mkdir()
        self.gateways = [first, Gateway(first.home / "other", first.account)]
        self.account, self.random = first.account, random.Random(seed)
        self.versions, self.hours = {0: 0, 1: 0}, 0
        self.delivered, self.marks, self.notes, self.archived = set(), set(), set(), set()
        self.interruptions = 0
        for gateway in self.gateways:
            news = {"url": str(first.home / "news.xml"), "expire": "2h", "expire_unread": "2d"}
            gateway.configure({"url": str(first.home / "kept.xml"), "expire": "never"}, news)

    def publish(self):
        for parity, name in enumerate(("kept.xml", "news.xml")):
            posts = [post(n, plus=f"Version {version}.") for n, version in self.versions.items() if n % 2 == parity]
            self.gateways[0].publish(rss(posts), name)

    def write(self):
        self.versions[self.random.choice(list(self.versions))] += 1
        self.versions[len(self.versions)] = 0
        self.publish()

    def read(self):
        if not (in_folder := self.gateways[0].mail("Feeds")):
            return
        mail = self.random.choice(in_folder)
        match self.random.choice(["read", "read", "mark", "mark", "annotate", "rewrite", "archive"]):
            case "read":
                self.account.flag(mail, SEEN)
            case "mark":
                mark = self.random.choice(["\\Flagged", "\\Answered"])
                self.account.flag(mail, SEEN, mark)
                self.marks.add((number_of(mail), mark))
            case "archive":
                self.account.archive(mail)
                self.archived.add(number_of(mail))
            case how:
                self.notes.add(note := f"note{len(self.notes)}x")
                self.account.store("Feeds", mail.raw.replace(b"Subject: ", f"Subject: {note} ".encode()), *mail.flags)
                if how == "rewrite":
                    self.account.delete(mail)

    def poll(self, gateway):
        gateway.hours = self.hours
        gateway.poll()

    def poll_together(self):
        first, second = self.random.sample(self.gateways, 2)
        gaps = set(self.random.sample(range(14), 4))
        steps, is_inside = 0, False

        def interrupted(real, name):
            def step(*arguments):
                nonlocal steps, is_inside
                if not is_inside:
                    steps += 1
                    if steps in gaps or name == "remove":
                        is_inside = True
                        self.interruptions += 1
                        # No mailbox can remove a mail on condition that its flags are still the same.
                        if name != "remove" and self.random.random() < 0.4:
                            self.read()
                        else:
                            self.poll(second)
                        is_inside = False
                return real(*arguments)

            return step

        with ExitStack() as patches:
            for kind in (ImapMailbox, Maildir):
                for name in STEPS:
                    patches.enter_context(patch.object(kind, name, interrupted(getattr(kind, name), name)))
            self.poll(first)

    def check(self):
        mails = self.account.mail()
        present = set(map(number_of, mails))
        assert {number for number in self.versions if number % 2 == 0} | self.archived <= present
        assert self.marks <= {(number_of(mail), flag) for mail in mails for flag in mail.flags}
        assert self.notes <= {word for mail in mails for word in mail.subject.split()}
        self.delivered |= present


@pytest.mark.parametrize("seed", range(3))
def test_nothing_kept_is_removed(on_either, seed, monkeypatch):
    monkeypatch.setattr(ImapMailbox, "settling_time", 0)
    world = World(on_either, seed)
    for _ in range(8):
        world.write()
        world.poll_together()
        world.check()
        world.read()
        world.hours += world.random.choice([1, 25])
    world.hours += 72
    world.poll_together()
    world.check()
    assert world.interruptions > 8
    assert world.delivered - set(map(number_of, on_either.mail())), "nothing expired, so expiry was not tried"
