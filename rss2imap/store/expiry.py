"""What expiry keeps: our own notifications in the mailbox, and the articles whose mail it has removed."""

from collections.abc import Mapping
from typing import NamedTuple

import apsw

from rss2imap.model import SentNotification

_NOTIFICATION = "folder, message_id, sent, title, article, feed"


class Expired(NamedTuple):
    time: float
    was_read: bool


class Lifetime(NamedTuple):
    """Seconds, or None for ever."""

    read: float | None = None
    unread: float | None = None


class Expiry:
    def __init__(self, connection: apsw.Connection) -> None:
        self._sql = connection.execute

    def add_notification(self, sent: SentNotification) -> None:
        values = (sent.folder, sent.message_id, sent.sent, sent.title, sent.article, sent.feed)
        self._sql(f"REPLACE INTO notifications ({_NOTIFICATION}) VALUES (?, ?, ?, ?, ?, ?)", values)

    def notifications(self, sent_before: float) -> list[SentNotification]:
        """Returns only those that this database sent."""
        query = f"SELECT {_NOTIFICATION} FROM notifications WHERE sent < ? AND NOT gone AND title IS NOT NULL"
        return [SentNotification(*row) for row in self._sql(query, (sent_before,))]

    def mark_gone(self, sent: SentNotification) -> None:
        query = "UPDATE notifications SET gone = 1 WHERE folder = ? AND message_id = ?"
        self._sql(query, (sent.folder, sent.message_id))

    def notification(self, message_id: str) -> SentNotification | None:
        row = self._sql(f"SELECT {_NOTIFICATION} FROM notifications WHERE message_id = ?", (message_id,)).fetchone()
        return SentNotification(*row) if row else None

    def change_feed_key(self, old: str, new: str) -> None:
        self._sql("UPDATE notifications SET feed = ? WHERE feed = ?", (new, old))

    def last_lifetimes(self) -> dict[str, Lifetime]:
        """Returns what each feed had when it was last in rules.yaml, by its key."""
        return {key: Lifetime(*rest) for key, *rest in self._sql("SELECT feed, expire, expire_unread FROM lifetimes")}

    def save_lifetimes(self, by_feed: Mapping[str, Lifetime]) -> None:
        for key, lifetime in by_feed.items():
            self._sql("REPLACE INTO lifetimes (feed, expire, expire_unread) VALUES (?, ?, ?)", (key, *lifetime))

    def latest_delivery(self) -> float | None:
        sent: float | None = self._sql("SELECT max(sent) FROM copies").get
        return sent

    def latest_found_mail(self, sent_before: float) -> float | None:
        sent: float | None = self._sql("SELECT max(sent) FROM copies WHERE adopted AND sent < ?", (sent_before,)).get
        return sent

    def add_expired(self, article: int, folder: str, expired: Expired) -> None:
        query = "REPLACE INTO expired (article, folder, time, was_read) VALUES (?, ?, ?, ?)"
        self._sql(query, (article, folder, expired.time, expired.was_read))

    def expired(self, article: int) -> dict[str, Expired]:
        """Returns them by folder."""
        rows = self._sql("SELECT folder, time, was_read FROM expired WHERE article = ?", (article,))
        return {folder: Expired(time, bool(was_read)) for folder, time, was_read in rows}
