"""The digest of the best stories."""

import heapq
from collections.abc import Iterable, Sequence

from rss2imap.config.settings import Stories
from rss2imap.model import Notification, StoryArticle
from rss2imap.stories.score import score
from rss2imap.stories.summary import summarise
from rss2imap.text import count, shorten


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
