"""Keeps the story window, and files each new article in a story."""

from collections.abc import Iterable

from rss2imap.articles.fingerprint import is_copy
from rss2imap.model import Fingerprint, Report
from rss2imap.steps.context import Context
from rss2imap.stories.grouping import MAX_REPORTS, Window


class Newsroom:
    def __init__(self, context: Context) -> None:
        self._store, self._settings = context.store, context.config.stories
        self._start = context.clock() - self._settings.window
        self._window, self._restored = Window(self._settings), False

    def is_current(self, date: float) -> bool:
        return date >= self._start

    def prepare(self, dates: Iterable[float]) -> None:
        """Reads the window back if any of these dates falls in it: too slow a job for inside a transaction."""
        if not self._restored and any(map(self.is_current, dates)):
            self._window.restore(self._store.reports.in_order(self._start, MAX_REPORTS))
            self._restored = True

    def file(self, article: int, report: Report, found: Fingerprint) -> bool:
        """To be called inside a transaction. Returns whether the reader has been sent this text by another outlet."""
        story, original, absorbed = self._window.place(article, report)
        self._store.reports.add(article, report._replace(story=story.id))
        self._store.articles.set_story(article, story.id)
        for other in absorbed:
            self._store.reports.merge(other, story.id)
        if original is None or not self._settings.mark_copies_read:
            return False
        # The window knows only how texts begin.
        return any(is_copy(found, version) for version in self._store.identities.versions(original))
