from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrib.simulate_polling import simulate
from rss2imap.config.settings import Polling
from rss2imap.model import FeedState
from rss2imap.net.freshness import fresh_for, limit_renewed_in, retry_after
from rss2imap.polling.schedule import interval, is_held, next_poll
from rss2imap.text import DAY, HOUR, MINUTE

NOW = 1614849300  # This is 4 March 2021, 09:15 UTC.


def publishing_every(gap, **changes):
    return FeedState("feed", polled=NOW, arrivals=tuple(NOW - gap * number for number in range(1, 13)), **changes)


def test_the_interval_follows_the_feed():
    busy, hourly, daily, dormant = (interval(publishing_every(gap), Polling()) for gap in (10, HOUR, DAY, 400 * DAY))
    assert busy < 20 * MINUTE
    assert 20 * MINUTE < hourly < HOUR
    assert HOUR < daily < 6 * HOUR
    assert dormant > 20 * HOUR


@given(st.integers(0, 10**8), st.floats(0, 1), st.integers(0, 10**9), st.integers(1, 10**5), st.integers(0, 10**5))
def test_it_stays_within_its_bounds(gap, jitter, ttl, least, more):
    state = publishing_every(gap, jitter=jitter, ttl=ttl)
    assert least <= interval(state, Polling(None, least, least + more)) <= least + more


@pytest.mark.parametrize(
    "state",
    [
        pytest.param(publishing_every(1), id="very busy feed"),
        pytest.param(publishing_every(10**8), id="dormant feed"),
        pytest.param(publishing_every(1, failures=40), id="failing feed"),
    ],
)
def test_jitter_spreads_feeds_even_at_the_bounds(state):
    assert interval(state._replace(jitter=0), Polling()) * 1.1 < interval(state._replace(jitter=1), Polling())


@pytest.mark.parametrize("hint", ["ttl", "fresh_for"])
def test_hints_lengthen_it_but_not_a_fixed_one(hint):
    assert interval(publishing_every(HOUR, **{hint: 5 * HOUR}), Polling()) == 5 * HOUR
    assert interval(publishing_every(HOUR, **{hint: 1}), Polling()) == interval(publishing_every(HOUR), Polling())
    assert interval(publishing_every(HOUR, **{hint: 5 * HOUR}), Polling(MINUTE)) == MINUTE


def test_failures_back_off_and_never_give_up():
    waits = [interval(publishing_every(HOUR, failures=count), Polling()) for count in (1, 2, 3, 5000)]
    assert waits == [15 * MINUTE, 30 * MINUTE, HOUR, DAY]


def test_a_clock_set_back_stalls_nothing():
    state = publishing_every(HOUR, retry_after=DAY)
    assert next_poll(state, Polling(), NOW + 1) == NOW + DAY
    assert next_poll(state, Polling(), NOW - DAY) == NOW - DAY
    assert not is_held(state, NOW - DAY)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        pytest.param("120", 120, id="seconds"),
        pytest.param("Thu, 04 Mar 2021 10:15:00 GMT", HOUR, id="date"),
        pytest.param("soon", 0, id="nonsense"),
        pytest.param("-5", 0, id="negative"),
        pytest.param("9" * 400, 7 * DAY, id="capped at a week"),
    ],
)
def test_retry_after(value, seconds):
    assert retry_after({"Retry-After": value}, NOW) == seconds


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        pytest.param(
            {"Cache-Control": "public, s-maxage=5, Max-Age=600", "Age": "100"}, 500, id="max-age less the age"
        ),
        pytest.param({"Cache-Control": "no-cache, max-age=600"}, 0, id="no-cache wins"),
        pytest.param(
            {"Expires": "Mon, 01 Jan 2001 02:00:00 GMT", "Date": "Mon, 01 Jan 2001 00:00:00 GMT"},
            2 * HOUR,
            id="Expires by the server's clock",
        ),
        pytest.param({"Expires": "0"}, 0, id="invalid Expires"),
    ],
)
def test_freshness(headers, seconds):
    assert fresh_for(headers, NOW) == seconds


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        pytest.param({"X-RateLimit-Remaining": "0.0", "X-RateLimit-Reset": "59.2"}, 60, id="seconds"),
        pytest.param({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": f"{NOW + 90}"}, 90, id="epoch"),
        pytest.param({"X-Rate-Limit-Remaining": "0", "X-Rate-Limit-Reset": f"{NOW + 90}000"}, 90, id="milliseconds"),
        pytest.param({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "2021-03-04T09:20:00.000Z"}, 300, id="ISO"),
        pytest.param({"RateLimit-Remaining": "0", "RateLimit-Reset": f"{NOW - 5}"}, 0, id="in the past"),
        pytest.param({"RateLimit-Remaining": "0", "RateLimit-Reset": "9" * 400}, 7 * DAY, id="capped at a week"),
        pytest.param({"RateLimit-Remaining": "0", "RateLimit-Reset": "soon"}, 0, id="nonsense"),
        pytest.param({"RateLimit-Remaining": "10", "RateLimit-Reset": "60"}, 0, id="requests are left"),
        pytest.param({"RateLimit-Reset": "60"}, 0, id="no count"),
        pytest.param({"RateLimit": "limit=5, remaining=0, reset=30"}, 30, id="one header"),
        pytest.param({"RateLimit": '"minute";r=0;t=30, "day";r=900;t=8000'}, 30, id="several limits"),
    ],
)
def test_rate_limit_headers(headers, seconds):
    assert limit_renewed_in(headers, NOW) == seconds


def test_a_month_takes_few_requests_and_is_no_slower_than_hourly_polling():
    adaptive_requests, adaptive_delays = simulate(Polling(None), feeds=4)["all"]
    eager_requests, _ = simulate(Polling(15 * MINUTE), feeds=4)["all"]
    _, hourly_delays = simulate(Polling(HOUR), feeds=4)["all"]
    assert adaptive_requests <= eager_requests / 5
    assert median(adaptive_delays) <= median(hourly_delays)
