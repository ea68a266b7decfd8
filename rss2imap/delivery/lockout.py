"""Tries a refused password ever more rarely, since providers lock an account after repeated failures."""

from rss2imap.config.settings import Config
from rss2imap.mailboxes.connect import open_mailbox
from rss2imap.mailboxes.protocol import LoginRefused, LoginWithheld, Mailbox
from rss2imap.store.database import Store
from rss2imap.text import HOUR, MINUTE, span

_FIRST_WAIT = 10 * MINUTE
_LONGEST_WAIT = 6 * HOUR
# These are the names of stored checkpoints.
_CREDENTIALS, _TIME, _WAIT = "login refused", "login refused at", "login refused for"


def open_with_backoff(config: Config, store: Store, now: float) -> Mailbox:
    """Raises LoginWithheld while the very same credentials are waiting for their next attempt."""
    refused, refused_at, wait = (store.checkpoint(name) or 0 for name in (_CREDENTIALS, _TIME, _WAIT))
    is_waiting = refused_at <= now < refused_at + wait
    try:
        mailbox = open_mailbox(config, withhold=int(refused) if is_waiting else None)
    except LoginWithheld as error:
        advice = f'it is tried again in {span(refused_at + wait - now)}, once you change it, or by "rss2imap check"'
        raise LoginWithheld(error.problem, advice) from None
    except LoginRefused as error:
        longer = min(2 * wait, _LONGEST_WAIT) if error.credentials == refused else 0
        with store.transaction():
            store.set_checkpoint(_CREDENTIALS, error.credentials)
            store.set_checkpoint(_TIME, now)
            store.set_checkpoint(_WAIT, longer or _FIRST_WAIT)
        raise
    end_backoff(store)
    return mailbox


def is_backing_off(store: Store) -> bool:
    return bool(store.checkpoint(_WAIT))


def end_backoff(store: Store) -> None:
    if is_backing_off(store):
        with store.transaction():
            store.set_checkpoint(_WAIT, 0)
