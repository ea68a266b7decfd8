"""When alerts and digests are due."""

import math
from collections.abc import Mapping

from rss2imap.clock import Times, next_beat, next_time
from rss2imap.config.settings import Config
from rss2imap.store.database import Store
from rss2imap.text import HOUR

# These are the names of stored checkpoints.
LAST_JUDGED = "alerts"  # the latest article that was judged for an alert
TOP_STORIES_SERVED = "digest"
BEATS_SERVED = "digest beats"


def has_work(config: Config, store: Store, now: float) -> bool:
    alert, top_stories = config.stories.alert, config.stories.digest
    served = set_times_served(config, store)
    return bool(
        (alert and store.checkpoint(LAST_JUDGED) != store.stories.last_article())
        or (top_stories and period_start(store.checkpoint(TOP_STORIES_SERVED), top_stories.every, now) is not None)
        or store.digests.any_due(now)
        or times_to_serve(served, now)
        or _has_a_beat_passed(config, store, now)
    )


def next_top_stories(config: Config, store: Store, now: float) -> float:
    digest = config.stories.digest
    return _next_digest(store.checkpoint(TOP_STORIES_SERVED) or now, digest.every) if digest else math.inf


def period_start(last: float | None, every: float | Times, now: float) -> float | None:
    """Returns the start of the period that has begun since `last`, if one has. Missed periods are skipped."""
    if last is None or last > now + HOUR:
        return now
    if _next_digest(last, every) > now:
        return None
    if isinstance(every, tuple):
        return now
    # A day is an hour shorter or longer when the clocks change, so the search starts two periods back.
    start = next_beat(last, every, now - 2 * every)
    while (following := next_beat(last, every, start + 1)) <= now:
        start = following
    return start


def set_times_served(config: Config, store: Store) -> dict[str, float | None]:
    """Returns when each set time of a feed or rule, such as "07:00", was last served."""
    times = {each for value in config.digest_options() if isinstance(value, tuple) for each in value}
    return {each: store.checkpoint(checkpoint_of(each)) for each in times}


def checkpoint_of(set_time: str) -> str:
    return f"digest at {set_time}"


def times_come(served: Mapping[str, float | None], now: float) -> set[str]:
    return {each for each, last in served.items() if last is not None and next_time([each], last) <= now}


def times_to_serve(served: Mapping[str, float | None], now: float) -> set[str]:
    """A time that is new, or was served before the clock was set back, starts afresh."""
    return times_come(served, now) | {each for each, last in served.items() if last is None or last > now + HOUR}


def periods(config: Config) -> list[float]:
    return [value for value in config.digest_options() if isinstance(value, int | float)]


def _next_digest(last: float, every: float | Times) -> float:
    return next_time(every, last) if isinstance(every, tuple) else next_beat(last, every, last)


def _has_a_beat_passed(config: Config, store: Store, now: float) -> bool:
    """Even a beat with nothing to send must be served, or the next article would seem to be late for it."""
    if not (lengths := periods(config)):
        return False
    last = store.checkpoint(BEATS_SERVED)
    if last is None or last > now:
        return True
    starts = [state.digests_since for state in store.feeds.states().values() if state.digests_since]
    return any(next_beat(start, period, last) <= now for start in starts for period in lengths)
