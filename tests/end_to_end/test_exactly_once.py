"""A publisher who changes everything, a reader who flags, moves and deletes, and a gateway that dies at every step."""

import email
import itertools
import tempfile
import uuid
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from rss2imap.mailboxes import maildir
from rss2imap.mailboxes.imap.connection import Client
from rss2imap.mailboxes.imap.mailbox import ImapMailbox
from rss2imap.model import DELETED, FLAGGED, MAIL, SEEN, Phase
from rss2imap.store.database import Store, open_store
from tests.support.dovecot import Account
from tests.support.gateway import Gateway
from tests.support.maildir import MaildirAccount
from tests.support.posts import post, prose, rss

# Whatever changes a mailbox. On IMAP, each of these is one command.
CHANGES = [
    ("create", Client, "create_folder"),
    ("append", Client, "append"),
    ("append", Client, "multiappend"),
    ("store", Client, "add_flags"),
    ("store", Client, "delete_messages"),
    ("expunge", Client, "uid_expunge"),
    ("create", maildir.Maildir, "create"),
    ("append", maildir, "_write"),
    ("store", maildir.Maildir, "add_flags"),
    ("expunge", maildir.Maildir, "remove"),
]
# A crash comes at the step with this number, among those whose name ends like this. Even ones are "before".
CRASHES = st.sampled_from(
    [("commit", number) for number in range(16)]
    + [(change, number) for change in ("append", "store", "expunge") for number in (0, 1, 1, 2, 3)]
)
FLAGS = st.sampled_from([SEEN, FLAGGED, "\\Answered"])
WAYS_TO_DISCARD = ["delete", "archive", "mark as deleted"]
CHOICES = st.integers(0, 11)  # This picks from a list, whatever its length.


class Crash(BaseException):
    pass


@contextmanager
def crashing_at(kind, number):
    """A step is the moment before or after a commit, or a change to the mailbox. After a crash, nothing more happens.

    It yields a list, which gets the name of the step if the crash came.
    """
    steps, crashed_at = itertools.count(), []
    real_transaction = Store.transaction

    def tick(step):
        if not crashed_at and step.endswith(kind) and next(steps) == number:
            crashed_at.append(step)
        if crashed_at:
            raise Crash

    def around(change, function):
        def with_ticks(*arguments, **options):
            tick(f"before {change}")
            result = function(*arguments, **options)
            tick(f"after {change}")
            return result

        return with_ticks

    @contextmanager
    def transaction(store, durable=False):
        with real_transaction(store, durable):
            yield
            tick("before commit")
        tick("after commit")

    with ExitStack() as patches, suppress(Crash):
        patches.enter_context(patch.object(Store, "transaction", transaction))
        for change, owner, name in CHANGES:
            patches.enter_context(patch.object(owner, name, around(change, getattr(owner, name))))
        yield crashed_at


class ConnectedAccount(Account):
    """The reader stays logged in, as a mail client does. Logins would otherwise take half of the time."""

    def __init__(self, server, cleanup):
        super().__init__(server, uuid.uuid4().hex)
        self._client = cleanup.enter_context(super().client())

    def client(self):
        return nullcontext(self._client)


@pytest.fixture(autouse=True)
def quick_parsing(monkeypatch):
    """The mailbox is read after every step, and the usual parser is slower than a run."""

    def parsed(raw):
        mail = email.message_from_bytes(raw)
        (html,) = (part for part in mail.walk() if part.get_content_type() == "text/html")
        mail.raw, mail.subject, mail.html = raw, mail["Subject"], html.get_payload(decode=True).decode()
        return mail

    monkeypatch.setattr("tests.support.dovecot.parsed", parsed)
    monkeypatch.setattr("tests.support.maildir.parsed", parsed)


class World:
    """A feed, a gateway and a mailbox, and what must be true of them after each run. A post is known by its number."""

    def __init__(self, server):
        self.cleanup = ExitStack()
        home = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.account = ConnectedAccount(server, self.cleanup) if server else MaildirAccount(home / "mail")
        self.gateway = Gateway(home, self.account)
        self.gateway.configure("feed.xml")
        self.listed = {}  # Each post now in the feed has its changed guid and link here.
        self.latest = {}  # Each post ever published has its version here, which is its number of edits.
        self.flags_given = defaultdict(set)
        self.flags_owed = defaultdict(set)  # those that the reader has not thrown away with a mail
        self.discarded = set()  # pairs of a post and a version
        self.unwanted = set()  # the posts of which the reader has kept no mail
        self.settled = False  # It is true once a whole run has seen every post and edit.
        self.shown, self.archived = {}, []

    def close(self):
        self.cleanup.close()

    def publish(self):
        number = len(self.latest)
        self.listed[number], self.latest[number] = {}, 0
        self.settled = False

    def edit(self, number):
        self.latest[number] += 1
        self.settled = False

    def flag(self, number, copy, flag):
        self.account.flag(pick(self.shown[number], copy), flag)
        self.flags_given[number].add(flag)
        self.flags_owed[number].add(flag)
        self.look()

    def discard(self, number, copies, way):
        """`copies` is a slice of the post's mails, of which there are two while an edit is halfway."""
        in_doubt = self.in_doubt()
        for mail in self.shown.get(number, [])[copies]:
            # The guarantees leave out a mail that is discarded after a lost reply and before the next run.
            if mail["Message-ID"] not in in_doubt:
                if way == "mark as deleted":
                    self.account.flag(mail, DELETED)
                else:
                    getattr(self.account, way)(mail)
                self.discarded.add((number, mail.version))
                self.look()
                self.flags_owed[number] &= {flag for left in self.shown.get(number, []) for flag in left.flags}
                if number not in self.shown:
                    self.unwanted.add(number)

    def crash(self, kind, number):
        """Returns the step at which the run died, or None if it was over before that."""
        with crashing_at(kind, number) as crashed_at:
            self.poll()
        self.check_any_run()
        if crashed_at:
            return crashed_at[0]
        self.check_whole_run()

    def finish(self):
        self.poll()
        self.check_any_run()
        self.check_whole_run()

    def check_any_run(self):
        shown_before, archived_before = self.shown, self.archived
        self.look()
        assert self.archived == archived_before, "moved mail was touched"
        assert shown_before.keys() <= self.shown.keys(), "mail was lost"
        for number, copies in self.shown.items():
            versions, flags = [mail.version for mail in copies], {flag for mail in copies for flag in mail.flags}
            assert len(set(versions)) == len(versions), "mail was doubled"
            # Between the two halves of a replacement, the old and the new version stand together.
            assert len(versions) <= 2, "old versions pile up"
            assert number not in self.unwanted, "a discarded post came back"
            assert not self.discarded & {(number, version) for version in versions}, "a discarded version came back"
            assert flags >= self.flags_owed[number], "a flag was lost"
            assert flags <= self.flags_given[number], "a flag came from nowhere"

    def check_whole_run(self):
        self.settled = True
        wanted = self.latest.keys() - self.unwanted
        assert {number: len(copies) for number, copies in self.shown.items()} == dict.fromkeys(wanted, 1)
        for number, (mail,) in self.shown.items():
            if (number, self.latest[number]) not in self.discarded:
                assert mail.version == self.latest[number], "the latest version did not arrive"
        assert not self.in_doubt()

    def poll(self):
        posts = (post(number, **keys, plus=ending(number, self.latest[number])) for number, keys in self.listed.items())
        self.gateway.publish(rss(posts))
        # A crash here comes between two commands, so the server has nothing left to store.
        with patch.object(ImapMailbox, "settling_time", 0):
            self.gateway.poll()

    def look(self):
        """Notes each post's mails in the feed's folder, oldest first, and what is in the archive."""
        self.shown, self.archived = {}, []
        for mail in self.account.mail():
            if mail.folder == "Archive":
                self.archived.append((mail.place, mail.flags))
            elif DELETED not in mail.flags:
                number = int(mail.subject.split()[1])
                mail.version = max(each for each in range(self.latest[number] + 1) if ending(number, each) in mail.html)
                self.shown.setdefault(number, []).append(mail)
        for copies in self.shown.values():
            copies.sort(key=lambda mail: mail.version)

    def in_doubt(self):
        with open_store(str(self.gateway.database), "read") as store:
            states = [row.state for row in store.outbox.rows_of_output(MAIL)]
        return {state.message_id for state in states if state.phase is Phase.IN_DOUBT}


def ending(number, version):
    return f"{prose(('more', number), 12 * version)} The end."


def pick(among, choice):
    return list(among)[choice % len(among)]


BOTH, OLDER, NEWER = slice(None), slice(1), slice(-1, None)


class ExactlyOnce(RuleBasedStateMachine):
    def __init__(self, server):
        super().__init__()
        self.world, self.churns = World(server), itertools.count()

    @initialize(posts=st.integers(1, 3), crash=CRASHES)
    def start(self, posts, crash):
        for _ in range(posts):
            self.world.publish()
        self.world.crash(*crash)

    @rule()
    def publish(self):
        self.world.publish()

    @precondition(lambda self: self.world.listed)
    @rule(choice=CHOICES)
    def edit(self, choice):
        self.world.edit(pick(self.world.listed, choice))

    @precondition(lambda self: self.world.listed)
    @rule(choice=st.none() | CHOICES, key=st.sampled_from(["guid", "link"]))
    def churn(self, choice, key):
        listed, site = self.world.listed, next(self.churns)
        for number in listed if choice is None else [pick(listed, choice)]:
            listed[number][key] = f"https://site{site}.example/{number}"

    @precondition(lambda self: self.world.settled and self.world.listed)
    @rule()
    def oldest_leaves_the_feed(self):
        del self.world.listed[min(self.world.listed)]

    @precondition(lambda self: self.world.shown)
    @rule(choice=CHOICES, copy=st.integers(0, 1), flag=FLAGS)
    def reader_flags(self, choice, copy, flag):
        self.world.flag(self.catches_the_eye(choice), copy, flag)

    @precondition(lambda self: self.world.shown)
    @rule(choice=CHOICES, copies=st.sampled_from([BOTH, OLDER, NEWER]), way=st.sampled_from(WAYS_TO_DISCARD))
    def reader_discards(self, choice, copies, way):
        self.world.discard(self.catches_the_eye(choice), copies, way)

    @rule(crash=CRASHES)
    def crash(self, crash):
        self.world.crash(*crash)

    @precondition(lambda self: self.world.listed)
    @rule(crash=CRASHES)
    def edit_everything_and_crash(self, crash):
        """Most runs would otherwise have nothing to write, and be over before their crash."""
        for number in self.world.listed:
            self.world.edit(number)
        self.world.crash(*crash)

    @rule()
    def finish(self):
        self.world.finish()

    def teardown(self):
        try:
            self.world.finish()
        finally:
            self.world.close()

    def catches_the_eye(self, choice):
        """Returns a post whose edit is halfway if there is one, since that is where most can go wrong."""
        halfway = [number for number, copies in self.world.shown.items() if len(copies) > 1]
        return pick(sorted(halfway or self.world.shown), choice)


@pytest.fixture
def server(request):
    return None if request.param == "maildir" else request.getfixturevalue(request.param)


@pytest.mark.parametrize(("server", "examples"), [("dovecot", 8), ("cyrus", 4), ("maildir", 25)], indirect=["server"])
def test_any_history_delivers_exactly_once(server, examples):
    budget = settings(max_examples=examples, stateful_step_count=20)
    run_state_machine_as_test(lambda: ExactlyOnce(server), settings=budget)


@pytest.mark.parametrize("server", ["dovecot", "maildir"], indirect=True)
def test_an_edit_survives_a_crash_at_each_step_whatever_the_reader_does_next(server):
    """Chance alone would miss some steps. Here each is taken in turn, with one post for each thing a reader can do."""
    discards = [(BOTH, "archive"), (OLDER, "delete"), (NEWER, "mark as deleted")]
    steps = []
    while not steps or steps[-1]:
        with closing(World(server)) as world:
            for _ in range(1 + len(discards)):
                world.publish()
            world.finish()
            world.flag(0, 0, SEEN)
            for number in world.listed:
                world.edit(number)
            steps.append(world.crash("", len(steps)))
            world.flag(0, 0, FLAGGED)
            for number, (copies, way) in enumerate(discards, 1):
                world.discard(number, copies, way)
            world.finish()
    changes = ["commit", "append", "expunge", *(["store"] if server else [])]
    assert set(steps) >= {f"{when} {change}" for when in ("before", "after") for change in changes}
