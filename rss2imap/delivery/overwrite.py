"""Decides whether an edit may take the place of an article's mail, or has to arrive beside it.

The functions import the HTML parser themselves, because a pass with nothing to send does without it.
"""

from collections.abc import Sequence

from rss2imap.config.settings import Config
from rss2imap.delivery.plan import SendPlan
from rss2imap.delivery.sync import SyncedMailbox
from rss2imap.model import FLAGGED, Email, RoutedArticle
from rss2imap.store.database import Store

_WHOLE_MAIL = 64 << 20  # bytes; we make none that is as large


class TextGuard:
    """Keeps an edit from replacing a mail of which it lacks much."""

    def __init__(self, plans: Sequence[SendPlan], synced: SyncedMailbox, config: Config, store: Store) -> None:
        self._synced, self._store = synced, store
        self._guarded = {
            row.id
            for row, *_ in plans
            if isinstance(row.content, RoutedArticle) and not key_decides(row.content, config)
        }

    def old_mail(self, plan: SendPlan) -> bytes:
        """Returns the mail that the plan replaces, if any. It is not kept, since a batch of them may be huge."""
        if not plan.replaces:
            return b""
        return self._synced.idle_mailbox().content(self._synced.spelling(plan.row.folder), plan.replaces, _WHOLE_MAIL)

    def reply_instead(self, plan: SendPlan, email: Email) -> SendPlan | None:
        """Returns a plan that threads the edit under the old mail, or None if it may replace that."""
        row = plan.row
        if not (plan.replaces and row.id in self._guarded and isinstance(row.content, RoutedArticle)):
            return None
        # The reader has starred these very words, so other words on the same subject will not do.
        if _keeps_most(self.old_mail(plan), email.raw, accepts_rewording=FLAGGED not in plan.replaces.flags):
            return None
        # The stored route is changed too, since a later run may have to finish this row.
        route = row.content.route._replace(mail_options=row.content.route.mail_options._replace(updates="reply"))
        with self._store.transaction():
            self._store.outbox.set_route(row.id, route)
        (row,) = self._store.outbox.rows([row.id])
        return SendPlan(row, route.flags, reply_to=plan.replaces.message_id)


def keeps_most(old_mail: bytes, new_mail: bytes) -> bool:
    """Whether the reader loses little if the old mail is removed in favour of the new one."""
    return _keeps_most(old_mail, new_mail, accepts_rewording=True)


def _keeps_most(old_mail: bytes, new_mail: bytes, accepts_rewording: bool) -> bool:
    from rss2imap.articles.loss import loses_much
    from rss2imap.mail.readback import read_mail

    old, new = read_mail(old_mail), read_mail(new_mail)
    # The mail may have the only copy of a file that it carries, so nothing but the same bytes stands in for one.
    carried = {file.content for file in new.files}
    pictures = [file.content in carried for file in old.files if file.content_id]
    attachments = [file.content in carried for file in old.files if not file.content_id]
    if any(kept and 2 * sum(kept) <= len(kept) for kept in (pictures, attachments)):
        return False
    return not loses_much(old.shown, new.shown, accepts_rewording)


def key_decides(content: RoutedArticle, config: Config) -> bool:
    """With the `identity` option, the user has said that an item under the same key always replaces the last."""
    return any(feed.key == content.route.origin.key and feed.identity != "auto" for feed in config.feeds)
