"""Tries, in scratch folders, everything that delivery relies on, and says what each result means for the user."""

from collections.abc import Iterator
from typing import NamedTuple

from rss2imap.errors import Error
from rss2imap.mail.render import render_notification
from rss2imap.mailboxes.folder_names import create_folder
from rss2imap.mailboxes.protocol import Appended, FolderError, Mailbox, Refusal
from rss2imap.model import DELETED, FLAGGED, SEEN, Email, FoundMail, Notification, ReadPosition

_KEYWORD = "rss2imap"


class Finding(NamedTuple):
    ability: str
    works: bool
    meaning: str
    is_essential: bool = True


def probe_mailbox(mailbox: Mailbox, root: str, with_keywords: bool, now: float) -> Iterator[Finding]:
    probe = _Probe(mailbox, f"{root}/rss2imap-check-{int(now)}", now)
    # Each step has what it means if it works and if it fails. A step returns what went wrong, if anything did.
    steps = (
        ("create", probe.create, "folders are made as needed", "no mail can go to a new folder"),
        ("append", probe.append, "mail can be delivered", "no mail can be delivered"),
        ("find", probe.find, "an interrupted delivery doubles nothing", "mail may be doubled, and edits are dropped"),
        ("flag", probe.flag, "rules can flag mail, and edits keep your flags", "flags are lost"),
        ("keyword", probe.keyword, "rules can set keywords", "mail arrives without the keywords of your rules"),
        ("replace", probe.replace, "an edit replaces the old mail", "the old version stays beside an edit"),
        ("move", probe.move, "mail can be moved between folders", "rss2imap cannot move mail"),
        ("remove", probe.remove, "expire can remove mail", "expired mail stays"),
    )
    try:
        for position, (ability, step, if_it_works, if_it_fails) in enumerate(steps):
            if step == probe.keyword and not with_keywords:
                continue
            # Every later step builds on the first three.
            is_essential = position < 3
            try:
                fault = step()
            except FolderError as error:
                fault = str(error)
            except Error as error:  # The mailbox as a whole has failed.
                fault, is_essential, if_it_fails = str(error), True, "the check ends here"
            yield Finding(ability, not fault, f"{if_it_fails} ({fault})" if fault else if_it_works, is_essential)
            if fault and is_essential:
                break
    finally:
        left_behind = probe.clean_up()
    for folder in left_behind:
        yield Finding("clean up", False, f"please delete the folder {folder} yourself", is_essential=False)


class _Probe:
    def __init__(self, mailbox: Mailbox, name: str, now: float) -> None:
        self._mailbox, self._name = mailbox, name
        self._folders: list[str] = []
        self._first, self._second = _sample("first", now), _sample("second", now)

    def create(self) -> str:
        self._folders.append(create_folder(self._mailbox, self._name))
        return ""

    def append(self) -> str:
        outcome = self._append(self._first._replace(flags=(SEEN, _KEYWORD)))
        return outcome.message if isinstance(outcome, Refusal) else ""

    def find(self) -> str:
        return "" if self._found(self._first) else "the mail is not there, or has lost its Message-ID"

    def flag(self) -> str:
        if mail := self._found(self._first):
            self._mailbox.add_flags(self._folders[0], mail, [FLAGGED])
        missing = {SEEN, FLAGGED} - self._flags(self._first)
        return f"{' and '.join(sorted(missing))} was not kept" if missing else ""

    def keyword(self) -> str:
        return "" if _KEYWORD in self._flags(self._first) else "the mailbox does not keep them"

    def replace(self) -> str:
        outcome = self._append(self._second)
        return outcome.message if isinstance(outcome, Refusal) else self._remove(self._first, self._folders[0])

    def move(self) -> str:
        source, target = self._folders[0], create_folder(self._mailbox, f"{self._name}-moved")
        self._folders.append(target)
        if mail := self._found(self._second):
            self._mailbox.move(source, [mail], target)
        return "" if self._found(self._second, target) else "the mail did not arrive"

    def remove(self) -> str:
        folder = self._folders[-1] if self._found(self._second, self._folders[-1]) else self._folders[0]
        return self._remove(self._second, folder)

    def clean_up(self) -> list[str]:
        """Returns the folders that could not be deleted."""
        left_behind = []
        for folder in self._folders:
            try:
                # On Gmail, the mail of a deleted folder would stay in All Mail.
                self._mailbox.remove(folder, self._mails(folder))
                self._mailbox.delete(folder)
            except Error:
                left_behind.append(folder)
        return left_behind

    def _append(self, email: Email) -> Appended | Refusal:
        return self._mailbox.append(self._folders[0], [email])[0]

    def _remove(self, email: Email, folder: str) -> str:
        if mail := self._found(email, folder):
            self._mailbox.remove(folder, [mail])
        if not (mail := self._found(email, folder)):
            return ""
        if DELETED in mail.flags:
            return "it is only marked as deleted, until your mail client expunges the folder"
        return "it is still there"

    def _mails(self, folder: str) -> list[FoundMail]:
        listing = self._mailbox.list_new(folder, ReadPosition())
        return [
            mail
            for mail in self._mailbox.read(folder, listing.uids if listing else []).values()
            if isinstance(mail, FoundMail)
        ]

    def _found(self, email: Email, folder: str = "") -> FoundMail | None:
        return next(
            (mail for mail in self._mails(folder or self._folders[0]) if mail.message_id == email.message_id), None
        )

    def _flags(self, email: Email) -> set[str]:
        mail = self._found(email)
        return set(mail.flags) if mail else set()


def _sample(name: str, now: float) -> Email:
    text = 'This mail was made by "rss2imap check --send", and can be deleted.'
    return render_notification(Notification(f"check-{name}-{now}", "test", "A check by rss2imap", int(now), text), now)
