"""The articles that are held for digests."""

from collections.abc import Iterable

import apsw

from rss2imap.model import HeldArticle, Origin, Route
from rss2imap.store import records


class DigestQueue:
    def __init__(self, connection: apsw.Connection) -> None:
        self._sql = connection.execute
        self._many = connection.executemany

    def hold(self, article: int, route: Route, now: float, due: float) -> None:
        self._sql(
            "INSERT OR IGNORE INTO bundled (article, feed, folder, route, added, due) VALUES (?, ?, ?, ?, ?, ?)",
            (article, route.origin.key, route.folder, records.dump(route), now, due),
        )

    def holds(self, article: int) -> bool:
        return bool(self._sql("SELECT 1 FROM bundled WHERE article = ? LIMIT 1", (article,)).get)

    def change_origin(self, key: str, origin: Origin) -> None:
        query = "UPDATE bundled SET feed = ?, route = json_set(route, '$.origin', json(?)) WHERE feed = ?"
        self._sql(query, (origin.key, records.dump(origin), key))

    def count(self) -> int:
        return int(self._sql("SELECT count(DISTINCT article) FROM bundled").get)

    def holding(self, article: int) -> dict[str, float]:
        """Returns the folder of each digest that the article waits for, and when that digest is due."""
        query = """
            SELECT folder, (
                SELECT min(due) FROM bundled WHERE feed = own.feed AND folder = own.folder
                AND route ->> '$.style.digest' = own.route ->> '$.style.digest'
            ) FROM bundled own WHERE article = ?"""
        return dict(self._sql(query, (article,)))

    def next_due(self) -> float | None:
        due: float | None = self._sql("SELECT min(due) FROM bundled").get
        return due

    def any_due(self, now: float) -> bool:
        return bool(self._sql("SELECT 1 FROM bundled WHERE due <= ?1 OR added > ?1 + 60 LIMIT 1", (now,)).get)

    def added_since(self, moment: float) -> set[tuple[str, float]]:
        """Returns the feed's key and the period of what has been held since then, other than for a set time."""
        query = """
            SELECT DISTINCT feed, route ->> '$.style.digest' FROM bundled
            WHERE added > ? AND json_type(route, '$.style.digest') IN ('integer', 'real')"""
        return set(self._sql(query, (moment,)))

    def bring_forward(self, feed: str, period: float, due: float) -> None:
        query = "UPDATE bundled SET due = min(due, ?) WHERE feed = ? AND route ->> '$.style.digest' = ?"
        self._sql(query, (due, feed, period))

    def held(self) -> list[HeldArticle]:
        rows = self._sql("SELECT article, route, added, due FROM bundled ORDER BY article")
        return [HeldArticle(article, records.load(Route, route), added, due) for article, route, added, due in rows]

    def release(self, held: Iterable[HeldArticle]) -> None:
        rows = ((each.article, each.route.folder) for each in held)
        self._many("DELETE FROM bundled WHERE article = ? AND folder = ?", rows)
