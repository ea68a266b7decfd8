"""Decides whether an edit may take the place of an article's mail, or has to arrive beside it."""

from collections.abc import Sequence

from rss2imap.config.settings import Config
from rss2imap.delivery.plan import SendPlan
from rss2imap.delivery.sync import SyncedMailbox
from rss2imap.model import Email, RoutedArticle
from rss2imap.store.database import Store


class TextGuard:
    """Keeps an edit from replacing a mail that has substantial text which the edit lacks."""

    def __init__(self, plans: Sequence[SendPlan], synced: SyncedMailbox, config: Config, store: Store) -> None:
        # This loads the HTML parser, which a pass with nothing to send does without.
        from rss2imap.mail.readback import TEXT_BYTES, body_words

        self._store = store
        self._old_words: dict[int, list[bytes]] = {}  # by outbox row
        for row, _, _, old_mail in plans:
            if old_mail and isinstance(row.content, RoutedArticle) and not key_decides(row.content, config):
                raw = synced.idle_mailbox().content(synced.spelling(row.folder), old_mail, TEXT_BYTES)
                self._old_words[row.id] = body_words(raw)

    def reply_instead(self, plan: SendPlan, email: Email) -> SendPlan | None:
        """Returns a plan that threads the edit under the old mail, or None if it may replace that."""
        from rss2imap.articles.edits import drops_substantial_text
        from rss2imap.mail.readback import body_words

        row = plan.row
        if not (plan.replaces and row.id in self._old_words and isinstance(row.content, RoutedArticle)):
            return None
        if not drops_substantial_text(self._old_words[row.id], body_words(email.raw)):
            return None
        # The stored route is changed too, since a later run may have to finish this row.
        route = row.content.route._replace(mail_options=row.content.route.mail_options._replace(updates="reply"))
        with self._store.transaction():
            self._store.outbox.set_route(row.id, route)
        (row,) = self._store.outbox.rows([row.id])
        return SendPlan(row, route.flags, reply_to=plan.replaces.message_id)


def keeps_most(old_mail: bytes, new_mail: bytes) -> bool:
    """Whether the reader loses little if the old mail is removed in favour of the new one."""
    from rss2imap.articles.edits import drops_substantial_text
    from rss2imap.mail.readback import body_words

    return not drops_substantial_text(body_words(old_mail), body_words(new_mail))


def key_decides(content: RoutedArticle, config: Config) -> bool:
    """With the `identity` option, the user has said that an item under the same key always replaces the last."""
    return any(feed.key == content.route.origin.key and feed.identity != "auto" for feed in config.feeds)
