"""Decides whether an edit may take the place of an article's mail, or has to arrive beside it."""

from rss2imap.config.settings import Config
from rss2imap.delivery.permission import may_give_way
from rss2imap.delivery.plan import SendPlan
from rss2imap.delivery.sync import SyncedMailbox
from rss2imap.model import Email, RoutedArticle
from rss2imap.store.database import Store


class OverwriteGuard:
    """Asks before sending what the removal will ask afterwards, so that an edit which cannot replace arrives unread."""

    def __init__(self, synced: SyncedMailbox, config: Config, store: Store) -> None:
        self._synced, self._config, self._store = synced, config, store

    def old_mail(self, plan: SendPlan) -> bytes:
        """Returns the mail that the plan replaces, if any. It is not kept, since a batch of them may be huge."""
        if not plan.replaces:
            return b""
        return self._synced.remover.content(plan.row.folder, plan.replaces)

    def reply_instead(self, plan: SendPlan, email: Email) -> SendPlan | None:
        """Returns a plan that threads the edit under the old mail, or None if it may replace that."""
        row = plan.row
        if not (plan.replaces and isinstance(row.content, RoutedArticle)):
            return None
        evidence = self._synced.remover.evidence(row.folder, plan.replaces)
        evidence = evidence._replace(content=self.old_mail(plan), survivors_content=email.raw)
        if may_give_way(plan.replaces, evidence, key_decides(row.content, self._config)):
            return None
        # The stored route is changed too, since a later run may have to finish this row.
        route = row.content.route._replace(mail_options=row.content.route.mail_options._replace(updates="reply"))
        with self._store.transaction():
            self._store.outbox.set_route(row.id, route)
        (row,) = self._store.outbox.rows([row.id])
        return SendPlan(row, route.flags, reply_to=plan.replaces.message_id)


def key_decides(content: RoutedArticle, config: Config) -> bool:
    """With the `identity` option, the user has said that an item under the same key always replaces the last."""
    return any(feed.key == content.route.origin.key and feed.identity != "auto" for feed in config.feeds)
