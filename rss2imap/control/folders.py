"""Goes through the control folders, and carries out each request once.

A request is recorded as done in the same transaction that queues its receipt or its saved page. Only then is its mail
moved out, so a run that dies in between moves the mail next time and does nothing else.
"""

from collections.abc import Sequence

from rss2imap.config.load import load
from rss2imap.config.settings import Config, Feed
from rss2imap.control import actions, request, saving
from rss2imap.control.schedule import LAST_CHECK
from rss2imap.delivery.mail import MailDelivery
from rss2imap.delivery.sync import SyncedMailbox, kept
from rss2imap.errors import Error
from rss2imap.mail.headers import feed_headers
from rss2imap.mailboxes.protocol import FolderError
from rss2imap.masking import public
from rss2imap.model import DELETED, MAIL, OWN_FEEDS, SAVED_BY_MAIL, AnyMail, FoundMail, Item, Notification, ReadPosition
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store
from rss2imap.text import redact

MAX_REQUESTS = 10  # in one run
ACTIONS = ("Subscribe", "Unsubscribe", "Save")
_MAX_MAILS_LISTED = 1000
_GUIDE_SENT = "guide"  # the name of a stored checkpoint
_GUIDE = """\
Share a page to a new mail and put the draft into one of the folders below this one, or move any mail there. \
Its first http or https address counts.

Subscribe: adds the feed behind the address. A line such as "category: Tech" files it. \
One of your news mails resumes its paused feed, or else adds the site that it links to.

Unsubscribe: pauses the feed behind the address, or the feed that the mail came from.

Save: delivers the whole page, with its pictures, to {saved}.

Afterwards a news mail goes back to its folder, and any other to Done. Nothing is deleted. \
Changes and failures are reported in {status}."""


def take_requests(config: Config, store: Store, log: RunLog, mail: MailDelivery, now: float) -> Config:
    """Returns the settings as the requests have left them."""
    with store.transaction():
        store.set_checkpoint(LAST_CHECK, now)
    folders = _ControlFolders(config, store, log, now)
    mail.with_mailbox(folders.check)
    if folders.config is not config:
        mail.change_settings(folders.config)
    return folders.config


class _ControlFolders:
    def __init__(self, config: Config, store: Store, log: RunLog, now: float) -> None:
        self._now = now
        self.config, self._store, self._log = config, store, log  # `config` follows the changes that requests make.
        self._root = config.own_folder("guide")
        self._requests_left = MAX_REQUESTS

    def check(self, synced: SyncedMailbox) -> None:
        try:
            self._set_up(synced)
            for action in ACTIONS:
                self._empty(action, synced)
        except FolderError as error:
            self._log.failure(f"control folders: {error}")

    def _set_up(self, synced: SyncedMailbox) -> None:
        for folder in (self._root, *(f"{self._root}/{name}" for name in (*ACTIONS, "Done"))):
            if not synced.idle_mailbox().exists(synced.spelling(folder)):
                synced.create(folder)
        if not self._store.checkpoint(_GUIDE_SENT):
            now, config = self._now, self.config
            text = _GUIDE.format(saved=config.own_folder("saved"), status=config.own_folder("notice"))
            guide = Notification("guide", "guide", "How to run rss2imap from here", int(now), text)
            with self._store.transaction():
                self._store.outbox.add_notification(guide, MAIL, self._root)
                self._store.set_checkpoint(_GUIDE_SENT, now)

    def _empty(self, action: str, synced: SyncedMailbox) -> None:
        folder, mailbox = synced.spelling(f"{self._root}/{action}"), synced.idle_mailbox()
        listing = mailbox.list_new(folder, ReadPosition())
        validity, uids = (listing.position.validity, listing.uids[-_MAX_MAILS_LISTED:]) if listing else ("", [])
        mails = {f"{uid} {validity}": mail for uid, mail in mailbox.read(folder, uids).items()}
        done = self._store.requests.done(action)
        if done - mails.keys():
            with self._store.transaction():
                self._store.requests.forget(action, done - mails.keys())
        for name, mail in mails.items():
            if DELETED in mail.flags:
                continue
            if name not in done:
                if not self._requests_left:
                    continue
                self._requests_left -= 1
                self._carry_out(action, name, mail, folder, synced)
            self._put_away(mail, folder, synced)
            # In a Maildir the same name comes back if the reader drops the same mail here again.
            with self._store.transaction():
                self._store.requests.forget(action, [name])

    def _carry_out(self, action: str, name: str, mail: AnyMail, folder: str, synced: SyncedMailbox) -> None:
        store, now = self._store, self._now
        # The first address in a digest of several feeds would choose one of them by chance.
        is_mixed_digest = (
            isinstance(mail, FoundMail) and mail.feed == f"{OWN_FEEDS}digest" and not self._source_of(mail)
        )
        asked: request.MailedAddress | actions.OurArticle
        if isinstance(mail, FoundMail) and (source := self._source_of(mail)):
            asked = actions.OurArticle(*source)
            address = asked.link
        else:
            asked = request.read_request(synced.idle_mailbox().content(folder, mail, request.MAX_BYTES))
            address = "" if is_mixed_digest else asked.address

        titles = store.feeds.titles()
        doer = actions.Actions(self.config, titles, self._log.warning)
        outcome: actions.Receipt | Item
        try:
            if is_mixed_digest:
                raise Error("a digest can stand for several feeds, so send the address that you mean instead")
            outcome = doer.carry_out(action, asked)
        except Exception as error:  # Whatever a request does, it must not block the ones behind it.
            why = str(error) if isinstance(error, Error) else f"it could not be read ({type(error).__name__})"
            self._log.warning(f"a request in {action} failed: {why}")
            text = f"{public(address)}\n\nThe request failed: {why}.\n\nTo try again, move the mail to {action} again."
            outcome = actions.Receipt(f"Could not {action.lower()}", text)

        with store.transaction(durable=True):
            store.requests.mark_done(action, name)
            if isinstance(outcome, Item):
                saving.queue_saved_page(outcome, SAVED_BY_MAIL, self.config, store, now)
            else:
                title, text = self._log.redact(outcome.title), redact(outcome.text, self.config.secrets)
                receipt = Notification(f"receipt-{action}-{name}-{now}", "notice", title, int(now), text)
                store.outbox.add_notification(receipt, MAIL, self.config.own_folder("notice"))
        self._log.counts["requests"] += 1
        if isinstance(outcome, actions.Receipt) and outcome.changed_rules:
            self.config = load(self.config.file)

    def _put_away(self, mail: AnyMail, folder: str, synced: SyncedMailbox) -> None:
        target = done = f"{self._root}/Done"
        if isinstance(mail, FoundMail) and (target := self._home_of(mail)) != done:
            synced.create(target)
            # If the reader copied it here instead of moving it, its folder still has it.
            if kept(synced.find(target, [mail.message_id]).get(mail.message_id, ())):
                target = done
            else:
                # It may have come from the reader's archive, so it must not expire in its folder.
                with self._store.transaction(durable=True):
                    self._store.mailbox.mark_moved_by_hand(mail)
        synced.move(folder, [mail], target)

    def _source_of(self, mail: FoundMail) -> tuple[str, Feed | None] | None:
        """Returns the link and the feed of one of our articles. A feed's digest stands for its first article."""
        store = self._store
        if article := self._article_of(mail):
            keys = list(store.identities.feeds_of(article))
        elif (digest := store.expiry.notification(mail.message_id)) and digest.article and digest.feed:
            article, keys = digest.article, [digest.feed]
        else:
            return None
        feeds = (feed for feed in self.config.feeds if feed.key in keys)
        own = min(feeds, key=lambda feed: mail.feed not in feed_headers(feed.origin("")), default=None)
        return store.articles.get(article).item.link, own

    def _article_of(self, mail: FoundMail) -> int | None:
        return self._store.articles.id_by_mail(mail.key) if mail.key else None

    def _home_of(self, mail: FoundMail) -> str:
        """Returns the folder that one of our mails came from, or Done if that is not known."""
        if article := self._article_of(mail):
            places = self._store.articles.delivered(article).values()
            ranked = sorted(places, key=lambda each: (each.message_id != mail.message_id, each.adopted))
            folders: Sequence[str] = [each.folder for each in ranked]
        else:
            folders = self._store.mailbox.folders_of(mail.message_id)
        request_folders = {f"{self._root}/{action}" for action in ACTIONS}
        return next((folder for folder in folders if folder not in request_folders), f"{self._root}/Done")
