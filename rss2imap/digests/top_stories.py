"""The digest of the best stories, and when it is due."""

import heapq
from collections.abc import Iterable, Sequence

from rss2imap.clock import Times, next_beat, next_time
from rss2imap.config.settings import Stories
from rss2imap.model import Notification, StoryArticle
from rss2imap.stories.score import score
from rss2imap.stories.summary import summarise
from rss2imap.text import HOUR, count, shorten


def next_digest(last: float, every: float | Times) -> float:
    return next_time(every, last) if isinstance(every, tuple) else next_beat(last, every, last)


def period_start(last: float | None, every: float | Times, now: float) -> float | None:
    """Returns the start of the period that has begun since `last`, if one has. Missed periods are skipped."""
    if last is None or last > now + HOUR:
        return now
    if next_digest(last, every) > now:
        return None
    if isinstance(every, tuple):
        return now
    # A day is an hour shorter or longer when the clocks change, so the search starts two periods back.
    start = next_beat(last, every, now - 2 * every)
    while (following := next_beat(last, every, start + 1)) <= now:
        start = following
    return start


def story_digest(
    stories: Iterable[Sequence[StoryArticle]], top: int, settings: Stories, now: float
) -> Notification | None:
    best = heapq.nlargest(top, stories, key=lambda story: score(story, settings, now).total())
    if not best:
        return None
    summaries = tuple(summarise(story, settings, now) for story in best)
    more = f", and {count(len(summaries) - 1, 'more story', 'more stories')}" if len(summaries) > 1 else ""
    title = f"Digest: {shorten(summaries[0].headline, 80)}{more}"
    key = f"digest-{int(now)}-{summaries[0].story}"
    return Notification(key, "digest", title, int(now), stories=summaries, sender="Top stories", heading="Top stories")
