"""Holds a pass's one connection to the mailbox, which is opened only when there is something to do."""

import time
from collections.abc import Callable
from typing import Self

from rss2imap.config.settings import Config
from rss2imap.delivery.lockout import open_with_backoff
from rss2imap.delivery.outbox import advance, pause_output, paused_until
from rss2imap.delivery.sender import MailSender
from rss2imap.delivery.states import Blocked
from rss2imap.delivery.sync import SyncedMailbox
from rss2imap.errors import Error
from rss2imap.mailboxes.protocol import LoginWithheld, MailboxBusy
from rss2imap.model import MAIL
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store
from rss2imap.text import iso_time


class MailDelivery:
    """After one failure the mailbox is left alone for the rest of the pass, since it may still be storing a mail."""

    def __init__(self, config: Config, store: Store, log: RunLog) -> None:
        self._config, self._store, self._log = config, store, log
        self._sender: MailSender | None = None
        self._failure = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._disconnect(interrupt=error is not None)
        if self._failure:
            now = time.time()
            with self._store.transaction():
                advance(self._store, self._store.outbox.due(MAIL, now), Blocked(self._failure), now)

    def change_settings(self, config: Config) -> None:
        self._disconnect(interrupt=False)
        self._config = config

    def deliver_all(self) -> None:
        """Returns when the mailbox has answered for every mail that is due."""
        if self._sender or self._has_mail():
            self._attempt(lambda sender: sender.send_all())

    def deliver_due(self) -> None:
        """Does not wait for the last batch to be stored."""
        if self._has_mail():
            self._attempt(lambda sender: sender.send_due())

    def with_mailbox(self, work: Callable[[SyncedMailbox], None]) -> None:
        """If the mailbox fails, that is reported and the work is left undone."""
        self._attempt(lambda sender: work(sender.synced))

    def _has_mail(self) -> bool:
        return self._store.outbox.is_due(MAIL, time.time())

    def _attempt(self, work: Callable[[MailSender], None]) -> None:
        if self._failure:
            return
        now = time.time()
        if until := paused_until(self._store, MAIL, now):
            self._give_up(f"the server has asked for a pause until {iso_time(until)}", is_news=False)
            return
        try:
            if not self._sender:
                mailbox = open_with_backoff(self._config, self._store, now)
                self._sender = MailSender(mailbox, self._config, self._store, self._log, now)
            work(self._sender)
        except Error as error:
            if isinstance(error, MailboxBusy) and error.retry_after:
                with self._store.transaction():
                    pause_output(self._store, MAIL, time.time() + error.retry_after)
            self._give_up(str(error), is_news=not isinstance(error, LoginWithheld))

    def _give_up(self, failure: str, is_news: bool) -> None:
        """What an earlier run has reported is only a warning, so that cron does not mail it at every run."""
        self._failure = self._log.redact(failure)
        self._log.counts["problems"] += 1
        tell = self._log.problem if is_news else self._log.warning
        tell(f"{failure}; the mail waits" if self._has_mail() else failure)

    def _disconnect(self, interrupt: bool) -> None:
        if self._sender:
            self._sender.close(interrupt)
            self._sender = None
