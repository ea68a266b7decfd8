"""Delivers the outbox's mail, each once.

A row is durably marked with its Message-ID before it is sent. If the outcome never comes back, the next attempt
first looks for that id in the folder.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rss2imap.errors import Trouble
from rss2imap.model import DELETED, MAIL, Copy, FoundMail, Letter, Parcel
from rss2imap.outputs.mailbox import FolderTrouble, Mailbox, Refusal
from rss2imap.steps.adoption import adopt_folder
from rss2imap.steps.context import Context
from rss2imap.steps.drafts import Drafts, Order
from rss2imap.store.outbox import SUSPECT_AFTER
from rss2imap.text import DAY
from rss2imap.waiting import sleep

_BATCH_MAILS = 50
_BATCH_BYTES = 512 << 10
_SET_ASIDE_AFTER = 5  # refusals; from then on the mail is offered once a day


class Post:
    def __init__(self, context: Context, mailbox: Mailbox) -> None:
        self._context, self._mailbox = context, mailbox
        self._store, self._outbox = context.store, context.store.outbox
        self._drafts = Drafts(context)
        self._failed: set[int] = set()  # rows that failed in this pass
        self._closed_folders: set[str] = set()
        self._told: set[str] = set()

    def deliver(self) -> None:
        """Raises Trouble if the mailbox as a whole fails."""
        by_folder = defaultdict(list)
        for id_, folder, rank in self._outbox.due(MAIL, self._context.clock()):
            if id_ not in self._failed:
                by_folder[folder, rank].append(id_)
        done, total = 0, sum(map(len, by_folder.values()))
        for (folder, _), ids in by_folder.items():
            if folder in self._closed_folders:
                continue
            try:
                if not self._store.articles.folder_is_known(folder):
                    self._mailbox.prepare(folder)
                    adopt_folder(self._context, self._mailbox, folder)
                for start in range(0, len(ids), _BATCH_MAILS):
                    parcels = self._outbox.parcels(ids[start : start + _BATCH_MAILS])
                    self._deliver_parcels(folder, parcels)
                    done += len(parcels)
                    self._context.observer.progress("Delivering", done, total)
            except FolderTrouble as error:
                self._closed_folders.add(folder)
                with self._store.transaction():
                    self._outbox.mark_failed(ids, self._context.safe(error), self._context.clock(), blame=False)
                self._tell(f"{error}; the mail waits")

    def _deliver_parcels(self, folder: str, parcels: Sequence[Parcel]) -> None:
        found = self._look_for(folder, parcels)
        if arrived := [parcel for parcel in parcels if parcel.tried in found]:
            with self._store.transaction():
                for parcel in arrived:
                    self._record(parcel, parcel.tried, found[parcel.tried][0].fingerprint.hash)
            parcels = self._outbox.parcels(parcel.id for parcel in parcels)
        self._remove_obsolete(folder, parcels, found)

        plans = [(parcel, self._plan(parcel, found)) for parcel in parcels]
        if needless := [parcel.id for parcel, order in plans if not order]:
            with self._store.transaction():
                self._outbox.remove(needless)
        orders = [order for _, order in plans if order]
        full = [self._send(folder, batch) for batch in _batches(self._drafts.letters(orders))]

        sent = self._outbox.parcels(order.parcel.id for order in orders if order.parcel.id not in self._failed)
        if sent:  # only replacements are still in the outbox
            self._remove_obsolete(folder, sent, found)
            with self._store.transaction():
                self._outbox.remove(parcel.id for parcel in sent)
        if full and all(full):
            raise FolderTrouble(full[0])

    def _look_for(self, folder: str, parcels: Sequence[Parcel]) -> dict[str, list[FoundMail]]:
        """The mail that these parcels may already have become, or are to follow."""
        ids = {parcel.tried for parcel in parcels} | {parcel.obsolete for parcel in parcels}
        ids |= {copy.message_id for parcel in parcels if (copy := self._copy(parcel))}
        if any(parcel.tried for parcel in parcels):
            # The server may still be storing what a run that was just killed had sent.
            since = self._context.clock() - self._outbox.last_attempt()
            sleep(self._mailbox.settling_time - abs(since))
        found = defaultdict(list)
        for mail in self._mailbox.find(folder, ids - {""}) if ids - {""} else ():
            found[mail.message_id].append(mail)
        return dict(found)

    def _copy(self, parcel: Parcel) -> Copy | None:
        return self._store.articles.copies(parcel.article.id).get(parcel.folder) if parcel.article else None

    def _plan(self, parcel: Parcel, found: dict[str, list[FoundMail]]) -> Order | None:
        """None if there is nothing to send."""
        if not (parcel.article and parcel.route):
            return Order(parcel)
        if not (copy := self._copy(parcel)):
            return Order(parcel, parcel.route.flags)
        updates = parcel.route.style.updates
        if copy.hash == parcel.article.hash or updates == "ignore":
            return None
        old = next((mail for mail in found.get(copy.message_id, ()) if DELETED not in mail.flags), None)
        if not old:  # the user deleted or moved it
            return None
        return Order(parcel, parcel.route.flags, copy.message_id) if updates == "reply" else Order(parcel, old.flags)

    def _send(self, folder: str, batch: Sequence[tuple[Order, Letter]]) -> str:
        """Returns the server's words if it had room for none of the batch."""
        context, ids = self._context, [order.parcel.id for order, _ in batch]
        with self._store.transaction(durable=True):
            self._outbox.mark_tried(zip(ids, (letter.message_id for _, letter in batch), strict=True), context.clock())
        try:
            refusals = self._mailbox.append(folder, [letter for _, letter in batch])
            refusals = [self._shrink(folder, *sent, refusal) for sent, refusal in zip(batch, refusals, strict=True)]
        except Trouble as error:
            with self._store.transaction():
                self._outbox.mark_failed(ids, context.safe(error), context.clock())
            raise
        with self._store.transaction():
            for (order, letter), refusal in zip(batch, refusals, strict=True):
                if refusal:
                    self._refused(order.parcel, refusal)
                else:
                    self._record(order.parcel, letter.message_id, "", last=True)
        no_room = [refusal for refusal in refusals if refusal and refusal.kind == "full"]
        return _no_room(no_room[0]) if len(no_room) == len(batch) else ""

    def _shrink(self, folder: str, order: Order, letter: Letter, refusal: Refusal | None) -> Refusal | None:
        smaller_forms = self._drafts.smaller(order)
        while refusal and refusal.kind == "size" and (smaller := next(smaller_forms, None)):
            if len(smaller.raw) < len(letter.raw):
                letter, (refusal,) = smaller, self._mailbox.append(folder, [smaller])
        return refusal

    def _record(self, parcel: Parcel, message_id: str, content_hash: str, last: bool = False) -> None:
        """The mail is in the folder. Unless it was the `last` version, the row stays for another look."""
        self._context.tally["delivered"] += 1
        obsolete = ""
        if parcel.article and parcel.route:
            before = self._copy(parcel)
            edits = before.edits + 1 if before else 0
            copy = Copy(parcel.folder, message_id, content_hash or parcel.article.hash, self._context.clock(), edits)
            self._store.articles.save_copy(parcel.article.id, copy)
            if before and before.message_id != message_id and parcel.route.style.updates == "replace":
                obsolete = before.message_id
        if obsolete or (parcel.article and not last):
            self._outbox.mark_settled(parcel.id, obsolete)
        else:
            self._outbox.remove([parcel.id])

    def _remove_obsolete(self, folder: str, parcels: Sequence[Parcel], found: dict[str, list[FoundMail]]) -> None:
        if replaced := [parcel for parcel in parcels if parcel.obsolete]:
            self._mailbox.remove(folder, [mail for parcel in replaced for mail in found.get(parcel.obsolete, ())])

    def _refused(self, parcel: Parcel, refusal: Refusal) -> None:
        now, passing = self._context.clock(), refusal.kind == "full"
        due = now + DAY if not passing and parcel.failures + 1 >= _SET_ASIDE_AFTER else 0
        self._failed.add(parcel.id)
        self._outbox.mark_settled(parcel.id)
        self._outbox.mark_failed([parcel.id], self._context.safe(refusal.message), now, due, blame=not passing)
        problem = _no_room(refusal) if passing else f"the mailbox refused mail for {parcel.folder} ({refusal.message})"
        self._tell(f"{problem}; the mail waits")

    def _tell(self, problem: str) -> None:
        if problem not in self._told:
            self._told.add(problem)
            self._context.undelivered(problem)


def _no_room(refusal: Refusal) -> str:
    return f"the mailbox takes no more for now ({refusal.message})"


def _batches(letters: Iterable[tuple[Order, Letter]]) -> Iterator[list[tuple[Order, Letter]]]:
    """A mail that has failed before goes alone, so that it cannot take others down with it."""
    batch: list[tuple[Order, Letter]] = []
    size = 0
    for order, letter in letters:
        if batch and (size + len(letter.raw) > _BATCH_BYTES or order.parcel.failures >= SUSPECT_AFTER):
            yield batch
            batch, size = [], 0
        batch.append((order, letter))
        size += len(letter.raw)
    if batch:
        yield batch
