"""Removes an article's old mail once the edit that replaces it is stored."""

from collections.abc import Sequence

from rss2imap.config.settings import Config
from rss2imap.delivery import states
from rss2imap.delivery.outbox import advance_row, delivered_before
from rss2imap.delivery.overwrite import key_decides
from rss2imap.delivery.permission import Replaced
from rss2imap.delivery.removal import Removal
from rss2imap.delivery.sync import SyncedMailbox, kept
from rss2imap.model import Phase, RoutedArticle
from rss2imap.store.database import Store


def remove_replaced(folder: str, ids: Sequence[int], synced: SyncedMailbox, config: Config, store: Store) -> None:
    """Finishes those of the rows that are REPLACING."""
    synced.idle_mailbox()  # The batch that is being stored may add to them.
    rows = [row for row in store.outbox.rows(ids) if row.state.phase is Phase.REPLACING]
    if not rows:
        return
    latest = {row.id: mail for row in rows if (mail := delivered_before(store, row))}
    found = synced.find(
        folder, [*(row.state.message_id for row in rows), *(each.message_id for each in latest.values())]
    )
    obsolete = []
    for row in rows:
        # After "resend", the record of the new mail may be gone, or be that of the old one.
        if row.id not in latest or latest[row.id].message_id == row.state.message_id:
            continue
        old_mails = found.get(row.state.message_id, [])
        if new_mail := kept(found.get(latest[row.id].message_id, ())):
            is_forced = isinstance(row.content, RoutedArticle) and key_decides(row.content, config)
            obsolete += [Removal(mail, Replaced(new_mail, folder, is_forced)) for mail in old_mails]
        elif kept(old_mails):
            # The reader saw both and removed the new one, so the old one is the only one left.
            latest[row.id] = latest[row.id]._replace(message_id=row.state.message_id)
    synced.remover.remove(folder, obsolete)
    with store.transaction():
        for row in rows:
            assert isinstance(row.content, RoutedArticle), "only an article replaces a mail"
            article, mail = row.content.article, latest.get(row.id)
            if mail:
                store.articles.save_delivered(article.id, mail)
            advance_row(store, row, states.OldMailRemoved(outdated=not mail or mail.hash != article.hash))
