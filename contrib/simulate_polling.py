"""Simulates a month of feeds under the real scheduler, beside pollers with a fixed interval."""

import random
from bisect import bisect_right
from statistics import median

from rss2imap.config.settings import Polling
from rss2imap.model import FeedState, Poll
from rss2imap.polling import health, schedule
from rss2imap.text import DAY, HOUR, MINUTE

START, END, CRON = 400 * DAY, 430 * DAY, 5 * MINUTE
FEEDS_OF_EACH_KIND = 25
Outcome = tuple[int, list[float]]  # requests, and each article's delay


def at_random(rng: random.Random, gap: float, start: float = 0, end: float = END) -> list[float]:
    times = []
    while (start := start + rng.expovariate(1 / gap)) < end:
        times.append(start)
    return times


def in_bursts(rng: random.Random) -> list[float]:
    """About ten articles in three hours, every three days."""
    bursts = (at_random(rng, 18 * MINUTE, start, min(END, start + 3 * HOUR)) for start in at_random(rng, 3 * DAY))
    return sorted(time for burst in bursts for time in burst)


KINDS = {
    "hourly": lambda rng: at_random(rng, HOUR, START - 2 * DAY),
    "daily": lambda rng: at_random(rng, DAY),
    "bursty": in_bursts,
    "dormant": lambda rng: at_random(rng, 60 * DAY),
}


def poll_for_a_month(articles: list[float], polling: Polling, rng: random.Random) -> Outcome:
    state, seen, requests, delays = FeedState("feed"), 0, 0, []
    for now in range(START, END, CRON):
        due = schedule.next_poll(state, polling, now)
        if due is None or due > now:
            continue
        fresh = articles[seen : bisect_right(articles, now)]
        seen, requests = seen + len(fresh), requests + 1
        delays += [now - published for published in fresh if published >= START]
        state = health.after_poll(state, Poll(), now, rng.random())
        state = state._replace(arrivals=schedule.with_arrivals(state.arrivals, map(int, fresh)))
    return requests, delays


def simulate(polling: Polling, feeds: int = FEEDS_OF_EACH_KIND) -> dict[str, Outcome]:
    outcomes = {}
    for kind, publish in KINDS.items():
        rngs = [random.Random(f"{kind} {number}") for number in range(feeds)]
        outcomes[kind] = total([poll_for_a_month(publish(rng), polling, rng) for rng in rngs])
    return outcomes | {"all": total(list(outcomes.values()))}


def total(outcomes: list[Outcome]) -> Outcome:
    return sum(requests for requests, _ in outcomes), [delay for _, delays in outcomes for delay in delays]


def main() -> None:
    pollers = {"adaptive": Polling(), "every 15m": Polling(15 * MINUTE), "hourly": Polling(HOUR)}
    print(f"{'poller':<10} {'feeds':<8} {'requests':>9} {'median delay':>13}")
    for name, polling in pollers.items():
        for kind, (requests, delays) in simulate(polling).items():
            print(f"{name:<10} {kind:<8} {requests:>9,} {median(delays) / MINUTE:>9.1f} min")


if __name__ == "__main__":
    main()
