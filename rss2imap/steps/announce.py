"""Puts the alerts and digests that are due in the outbox."""

import time
from collections.abc import Sequence

from rss2imap.errors import Trouble
from rss2imap.model import MAIL, Bulletin
from rss2imap.steps.context import Context
from rss2imap.stories import cadence

FOLDERS = {"alert": "Feeds/Alerts", "digest": "Feeds/Digests"}
_BRIEFING_BUDGET = 3  # timeouts, for all the briefings of a run together
_ARTICLES_PER_BUNDLE = 500


class Announcer:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._settings = context, context.store, context.config.stories
        self._patience = self._settings.briefing.timeout * _BRIEFING_BUDGET if self._settings.briefing else 0

    def announce(self) -> None:
        self._alerts()
        self._digest()
        self._bundles()

    def _alerts(self) -> None:
        """The mark moves only afterwards, so a run that dies here leaves the alert to the next."""
        store, settings, now = self._store, self._settings, self._context.clock()
        judged, latest = store.mark("alerts"), store.reports.last_article()
        if not settings.alert or latest == judged:
            return
        stories = store.reports.stories(now - settings.window, ["alert"], after_article=int(judged or 0))
        for reports in [each for each in stories if cadence.deserves_alert(each, settings.alert, settings, now)]:
            self._queue(cadence.alert_for(reports, settings, now), settings.alert.to)
        with store.transaction():
            store.set_mark("alerts", latest)

    def _digest(self) -> None:
        store, settings, now = self._store, self._settings, self._context.clock()
        if (
            not settings.digest
            or (start := cadence.period_start(store.mark("digest"), settings.digest.every, now)) is None
        ):
            return
        stories = store.reports.stories(now - settings.window, ["alert", "digest"])
        if bulletin := cadence.digest_of(stories, settings.digest.top, settings, now):
            self._queue(bulletin, settings.digest.to)
        with store.transaction():
            store.set_mark("digest", start)

    def _bundles(self) -> None:
        store, now = self._store, self._context.clock()
        for route, ids in store.reports.bundles_due(now):
            from rss2imap.stories.bulletins import bundle_bulletin

            with store.transaction():
                for start in range(0, len(ids), _ARTICLES_PER_BUNDLE):
                    articles = [store.articles.get(id_) for id_ in ids[start : start + _ARTICLES_PER_BUNDLE]]
                    store.outbox.add_bulletin(bundle_bulletin(articles, route.origin, now), MAIL, route.folder)
                store.reports.unbundle(route)

    def _queue(self, bulletin: Bulletin, outputs: Sequence[str]) -> None:
        bulletin = bulletin._replace(text=self._briefing(bulletin))
        with self._store.transaction(durable=True):
            for output in outputs:
                self._store.outbox.add_bulletin(bulletin, output, FOLDERS[bulletin.kind])
            self._store.reports.mark_announced((topic.story for topic in bulletin.topics), bulletin.kind)

    def _briefing(self, bulletin: Bulletin) -> str:
        """Empty if there is none, and then the headlines and links speak for themselves."""
        if not (settings := self._settings.briefing) or self._patience <= 0:
            return ""
        from rss2imap.stories.briefing import brief

        started = time.monotonic()
        try:
            return brief(bulletin, settings, min(settings.timeout, self._patience))
        except Trouble as error:
            self._context.observer.warning(self._context.safe(f"no briefing: {error}"))
            return ""
        finally:
            self._patience -= time.monotonic() - started
