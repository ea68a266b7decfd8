"""Hands batches of mail to the mailbox in a thread of its own, so that the pass can go on with its work meanwhile.

A row is durably marked as in doubt before its mail is sent. If the outcome never comes back, the next run looks for
the mail before it sends it again.

The thread runs nothing but the mailbox's `append`, and mailboxes/ may not import the store.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from rss2imap.config.settings import Config
from rss2imap.delivery import states
from rss2imap.delivery.outbox import advance, advance_row, record_stored
from rss2imap.delivery.plan import SendPlan
from rss2imap.delivery.sync import SyncedMailbox
from rss2imap.errors import Error
from rss2imap.mailboxes.protocol import Appended, FolderError, Mailbox, MailboxBusy, Refusal
from rss2imap.model import Email, OutboxRow, RoutedArticle
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store

MAILS_PER_BATCH = 25
_BYTES_PER_BATCH = 320 << 10
_KEYWORDS_REFUSED = "keywords refused"  # the name of a stored checkpoint
SmallerForms = Callable[[SendPlan], Iterator[Email]]
Batch = Sequence[tuple[SendPlan, Email]]


class PendingBatch(NamedTuple):
    folder: str
    batch: Batch
    rows: Sequence[OutboxRow]  # all in doubt
    outcomes: Future[list[Appended | Refusal]]


class Appender:
    """It owns the mailbox, and lends it out only when no batch is pending. So two threads never use it at once."""

    def __init__(
        self, mailbox: Mailbox, smaller_forms: SmallerForms, config: Config, store: Store, log: RunLog
    ) -> None:
        self._mailbox, self._smaller_forms, self._store, self._log = mailbox, smaller_forms, store, log
        self.synced = SyncedMailbox(self.idle_mailbox, config, store, log)
        self._thread = ThreadPoolExecutor(1)
        self._pending: PendingBatch | None = None
        self._tried: set[int] = set()  # the rows that are pending, or were refused in this pass
        self._unusable_folders: set[str] = set()

    def idle_mailbox(self) -> Mailbox:
        self.finish_batch()
        return self._mailbox

    def has_tried(self, row: int) -> bool:
        return row in self._tried

    def accepts(self, folder: str) -> bool:
        return folder not in self._unusable_folders

    def submit(self, folder: str, batch: Batch) -> None:
        self.finish_batch()
        if not self.accepts(folder):
            return
        now = time.time()
        with self._store.transaction(durable=True):
            rows = [
                plan.row._replace(state=advance_row(self._store, plan.row, states.Sending(email.message_id), now))
                for plan, email in batch
            ]
        self._tried.update(row.id for row in rows)
        outcomes = self._thread.submit(self._mailbox.append, self.synced.spelling(folder), [mail for _, mail in batch])
        self._pending = PendingBatch(folder, batch, rows, outcomes)

    def finish_batch(self) -> None:
        """Waits for the pending batch, if there is one, and records its outcome."""
        if not self._pending:
            return
        folder, batch, rows, future = self._pending
        self._pending = None
        future.exception()  # This waits for the answer.
        now = time.time()
        try:
            outcomes = self._with_smaller_mails(self.synced.spelling(folder), batch, future.result())
        except FolderError as error:
            self.give_up_folder(folder, [row.id for row in rows], error, now)
            return
        except MailboxBusy:
            raise  # The rows stay in doubt, and are not blamed.
        except Error as error:
            with self._store.transaction():
                advance(self._store, rows, states.ConnectionLost(self._log.redact(error)), now)
            raise
        answered = list(zip(rows, outcomes, strict=True))
        with self._store.transaction():
            stored = [(row.state.message_id, outcome) for row, outcome in answered if isinstance(outcome, Appended)]
            self.synced.record_appended(folder, stored)
            for row, outcome in answered:
                if isinstance(outcome, Refusal):
                    self._record_refusal(row, outcome, now)
                else:
                    self._record_success(row, outcome, now)
        for refusal in (outcome for outcome in outcomes if isinstance(outcome, Refusal)):
            if refusal.kind == "busy":
                raise MailboxBusy(refusal.message, refusal.retry_after)
            if refusal.kind == "full":
                self._unusable_folders.add(folder)

    def give_up_folder(self, folder: str, ids: Sequence[int], error: FolderError, now: float) -> None:
        """Leaves the folder alone for the rest of the pass. The other folders may still be fine."""
        self.finish_batch()
        self._unusable_folders.add(folder)
        with self._store.transaction():
            advance(self._store, self._store.outbox.rows(ids), states.Blocked(self._log.redact(error)), now)
        self._log.failure(f"{error}; the mail waits")

    def close(self, interrupt: bool) -> None:
        """A batch that is still pending stays in doubt, for the next run to settle."""
        if interrupt:
            self._mailbox.interrupt()
        self._thread.shutdown()
        self._mailbox.close()

    def _with_smaller_mails(
        self, folder: str, batch: Batch, outcomes: list[Appended | Refusal]
    ) -> list[Appended | Refusal]:
        """Returns the outcomes after each mail that was too large has been tried in its smaller forms."""
        if any(isinstance(outcome, Refusal) and outcome.kind == "busy" for outcome in outcomes):
            return outcomes
        return [
            self._retry_smaller(folder, plan, email, outcome)
            for (plan, email), outcome in zip(batch, outcomes, strict=True)
        ]

    def _retry_smaller(
        self, folder: str, plan: SendPlan, email: Email, outcome: Appended | Refusal
    ) -> Appended | Refusal:
        smaller_forms = self._smaller_forms(plan)
        while isinstance(outcome, Refusal) and outcome.kind == "size" and (smaller := next(smaller_forms, None)):
            if len(smaller.raw) < len(email.raw):
                email = smaller
                (outcome,) = self._mailbox.append(folder, [email])
        return outcome

    def _record_success(self, row: OutboxRow, place: Appended, now: float) -> None:
        content_hash = row.content.article.hash if isinstance(row.content, RoutedArticle) else ""
        record_stored(self._store, row, content_hash, now)
        self._tried.discard(row.id)
        self._log.counts["delivered"] += 1
        if place.keywords_refused and not self._store.checkpoint(_KEYWORDS_REFUSED):
            self._store.set_checkpoint(_KEYWORDS_REFUSED, now)
            self._log.problem('the server refuses keywords that a rule sets in "flags", so mail arrives without them')

    def _record_refusal(self, row: OutboxRow, refusal: Refusal, now: float) -> None:
        temporary = refusal.kind in ("full", "busy")
        advance_row(self._store, row, states.Refused(self._log.redact(refusal.message), temporary), now)
        if refusal.kind != "busy":  # A busy server ends the delivery, which is reported once for all mail.
            what = "takes no more for now" if temporary else f"refused mail for {row.folder}"
            self._log.failure(f"the mailbox {what} ({refusal.message}); the mail waits")


def in_batches(emails: Iterable[tuple[SendPlan, Email]]) -> Iterator[Batch]:
    batch: list[tuple[SendPlan, Email]] = []
    size = 0
    for plan, email in emails:
        if batch and (size + len(email.raw) > _BYTES_PER_BATCH or states.is_suspect(plan.row.state)):
            yield batch
            batch, size = [], 0
        batch.append((plan, email))
        size += len(email.raw)
    if batch:
        yield batch
