"""Holds a pass's one connection to the mailbox, which is opened only when there is something to do."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from rss2imap.config.settings import Config
from rss2imap.delivery.lockout import open_with_backoff
from rss2imap.errors import Error
from rss2imap.mailboxes.protocol import LoginWithheld, MailboxBusy
from rss2imap.model import MAIL, HeldArticle
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store
from rss2imap.text import iso_time

if TYPE_CHECKING:
    from rss2imap.delivery.sender import MailSender
    from rss2imap.delivery.sync import SyncedMailbox


class MailDelivery:
    """After one failure the mailbox is left alone for the rest of the pass, since it may still be storing a mail."""

    def __init__(self, config: Config, store: Store, log: RunLog) -> None:
        self._config, self._store, self._log = config, store, log
        self._sender: MailSender | None = None
        self._failure = ""
        self._early_error: Error | None = None  # from get_ready, and not yet reported

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._sender:
            self._sender.close(interrupt=error is not None)
        if self._failure:
            from rss2imap.delivery.outbox import advance
            from rss2imap.delivery.states import Blocked

            with self._store.transaction():
                advance(self._store, self._store.outbox.due(MAIL, time.time()), Blocked(self._failure))

    def get_ready(self) -> None:
        """Logs in and loads the libraries for mail, for a caller that is waiting and expects to have some.

        There may be no mail after all, so a failure is reported only when the mailbox is really needed.
        """
        from rss2imap.delivery.outbox import paused_until

        if self._failure or self._early_error or paused_until(self._store, MAIL):
            return
        try:
            self._logged_in().load_libraries()
        except Error as error:
            self._early_error = error
            self._pause_if_asked(error)

    def deliver_all(self) -> None:
        """Returns when the mailbox has answered for every mail that is due."""
        if self._has_mail():
            self._attempt(lambda sender: sender.send_all())
        elif self._sender and not self._failure:
            self._attempt(lambda sender: sender.synced.sync_overtaken())

    def deliver_until(self, has_other_work: Callable[[], bool]) -> None:
        """Delivers until the caller has other work. The mailbox may still be storing a batch on return."""
        if self._has_mail():
            self._attempt(lambda sender: sender.send_until(has_other_work))

    def with_mailbox(self, work: Callable[["SyncedMailbox"], None]) -> None:
        self._attempt(lambda sender: work(sender.synced))

    def in_unrecorded_digests(self, folder: str) -> set[str]:
        """Returns the keys of articles that need no digest in the folder. It is empty if the mailbox fails."""
        from rss2imap.digests.unrecorded import in_unrecorded_digests

        keys: set[str] = set()
        self.with_mailbox(lambda synced: keys.update(in_unrecorded_digests(folder, synced, self._config, self._store)))
        return keys

    def reroute_held(self, held: Sequence[HeldArticle]) -> None:
        from rss2imap.delivery.reroute import reroute_held_articles

        reroute_held_articles(held, self._config, self._store)

    def _has_mail(self) -> bool:
        return self._store.outbox.is_due(MAIL, time.time())

    def _attempt(self, work: Callable[["MailSender"], None]) -> None:
        from rss2imap.delivery.outbox import paused_until  # An idle run never comes here.

        if self._failure:
            return
        if self._early_error:
            self._give_up(self._early_error)
            return
        if until := paused_until(self._store, MAIL):
            self._failure = f"the server has asked for a pause until {iso_time(until)}"
            self._log.counts["problems"] += 1
            self._log.warning(f"{self._failure}; the mail waits")
            return
        try:
            work(self._logged_in())
        except Error as error:
            self._pause_if_asked(error)
            self._give_up(error)

    def _logged_in(self) -> "MailSender":
        if not self._sender:
            # The libraries for mail are large, and a run with nothing to deliver does without them.
            from rss2imap.delivery.sender import MailSender

            mailbox = open_with_backoff(self._config, self._store, time.time())
            self._sender = MailSender(mailbox, self._config, self._store, self._log)
        return self._sender

    def _pause_if_asked(self, error: Error) -> None:
        from rss2imap.delivery.outbox import pause_output

        if isinstance(error, MailboxBusy) and error.retry_after:
            with self._store.transaction():
                pause_output(self._store, MAIL, time.time() + error.retry_after)

    def _give_up(self, error: Error) -> None:
        self._failure = self._log.redact(error)
        # The refusal itself has been reported, and cron need not mail it again at every run.
        tell = self._log.warning if isinstance(error, LoginWithheld) else self._log.problem
        self._log.counts["problems"] += 1
        tell(f"{error}; the mail waits" if self._has_mail() else error)
