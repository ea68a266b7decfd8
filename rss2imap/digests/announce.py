"""Puts the alerts and digests that are due in the outbox."""

import time
from collections.abc import Sequence

from rss2imap.articles import rules
from rss2imap.config.settings import Alert, Config, Digest
from rss2imap.delivery.mail import MailDelivery
from rss2imap.digests.briefing import brief
from rss2imap.digests.held import queue_held_articles
from rss2imap.digests.parts import in_parts
from rss2imap.digests.schedule import LAST_JUDGED, TOP_STORIES_SERVED, period_start
from rss2imap.digests.teasers import teaser
from rss2imap.digests.top_stories import story_digest
from rss2imap.errors import Error
from rss2imap.model import MAIL, Notification, Source, StorySummary
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store
from rss2imap.stories import alerts
from rss2imap.stories.summary import others_about
from rss2imap.urls import link_key

_BRIEFING_BUDGET = 3  # timeouts, for all the briefings of a run together


def queue_alerts_and_digests(config: Config, store: Store, log: RunLog, mail: MailDelivery, now: float) -> None:
    settings, announcer = config.stories, _StoryAnnouncer(config, store, log)
    if settings.alert:
        announcer.queue_alerts(settings.alert, now)
    if settings.digest:
        announcer.queue_digest(settings.digest, now)
    queue_held_articles(config, store, mail, now)


def _leads_to(report: StorySummary) -> str:
    """Returns the key of the report's discussion, or of its page if it has none."""
    return link_key(report.sources[0].comments or report.sources[0].link)


class _StoryAnnouncer:
    def __init__(self, config: Config, store: Store, log: RunLog) -> None:
        settings = config.stories
        self._config, self._settings, self._store, self._log = config, settings, store, log
        self._briefing_seconds_left = settings.briefing.timeout * _BRIEFING_BUDGET if settings.briefing else 0

    def queue_alerts(self, alert: Alert, now: float) -> None:
        store, settings = self._store, self._settings
        last_judged, latest = store.checkpoint(LAST_JUDGED), store.stories.last_article()
        if latest == last_judged:
            return
        grown = store.stories.stories(now - settings.window, ["alert"], after_article=int(last_judged or 0))
        deserving = [story for story in grown if alerts.deserves_alert(story, alert, settings, now)]
        for story in deserving:
            self._queue(alerts.alert_for(story, settings, now), alert.to)
        # The checkpoint moves last, so that a run which dies above leaves the alert to the next.
        with store.transaction():
            store.set_checkpoint(LAST_JUDGED, latest)

    def queue_digest(self, digest: Digest, now: float) -> None:
        store, settings = self._store, self._settings
        last = store.checkpoint(TOP_STORIES_SERVED)
        if (start := period_start(last, digest.every, now)) is None:
            return
        # With a period, the first digest is due at once. With set times, it waits for the first of them.
        if last is not None or not isinstance(digest.every, tuple):
            stories = store.stories.stories(now - settings.window, ["alert", "digest"])
            if notification := story_digest(stories, digest.top, settings, now):
                self._queue(notification, digest.to, served=start)
                return
        with store.transaction():
            store.set_checkpoint(TOP_STORIES_SERVED, start)

    def _queue(self, notification: Notification, outputs: Sequence[str], served: float | None = None) -> None:
        notification = notification._replace(text=self._briefing(notification))
        mails = in_parts(notification._replace(stories=tuple(map(self._illustrated, notification.stories))))
        folder = self._config.own_folder(notification.kind)
        with self._store.transaction(durable=True):
            for output in outputs:
                for each in mails if output == MAIL else [notification]:
                    self._store.outbox.add_notification(each, output, folder)
            if served is not None:
                self._store.set_checkpoint(TOP_STORIES_SERVED, served)
            self._store.stories.mark_announced((each.story for each in notification.stories), notification.kind)

    def _illustrated(self, story: StorySummary) -> StorySummary:
        """Adds the pictures, links and longer opening that the story window does not keep."""
        reports = [self._report(story.story, source) for source in story.sources]
        # A page counts as one source, but each discussion of it is still worth a link.
        for source in others_about(story.sources, self._store.stories.members(story.story)):
            report = self._report(story.story, source)
            if _leads_to(report) not in map(_leads_to, reports):
                reports.append(report)
        return story._replace(
            sources=tuple(report.sources[0] for report in reports),
            summary=next(filter(None, (report.summary for report in reports)), ""),
            pictures=next(filter(None, (report.pictures for report in reports)), ()),
        )

    def _report(self, story: str, source: Source) -> StorySummary:
        id_ = self._store.stories.article_in_story(story, source.link, source.feed)
        if not id_:
            return StorySummary(source.title, (source,))
        article = self._store.articles.get(id_)
        feed = next((each for each in self._config.feeds if each.key == source.feed), self._config.defaults)
        route = rules.route(article.item, article.date, feed, feed.origin(source.publisher), self._config.rules)
        report = teaser(article, route)
        return report._replace(sources=(report.sources[0]._replace(publisher=source.publisher, title=source.title),))

    def _briefing(self, notification: Notification) -> str:
        """Returns "" if there is none. The notification then has its headlines and links alone."""
        if not (settings := self._settings.briefing) or self._briefing_seconds_left <= 0:
            return ""
        started = time.monotonic()
        try:
            return brief(notification, settings, min(settings.timeout, self._briefing_seconds_left))
        except Error as error:
            self._log.warning(f"no briefing: {error}")
            return ""
        finally:
            self._briefing_seconds_left -= time.monotonic() - started
