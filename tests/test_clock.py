import random
import time
from datetime import datetime

import pytest

from rss2imap.clock import next_beat, next_time, parse_times
from rss2imap.digests.schedule import period_start
from rss2imap.text import DAY, HOUR


@pytest.fixture(autouse=True)
def in_central_europe(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("written", "times"),
    [
        ("7:00", ["07:00"]),
        (" Monday,  18.30 ", ["mon 18:30"]),
        ("Tues at 7 PM", ["tue 19:00"]),
        ("12:15am", ["00:15"]),
        ("sat-mon 09:00", ["sat 09:00", "sun 09:00", "mon 09:00"]),
        ("mon,thu 07:00", ["mon 07:00", "thu 07:00"]),
        ("Mondays, wed - thu. at 7am", ["mon 07:00", "wed 07:00", "thu 07:00"]),
    ],
)
def test_times_as_people_type_them(written, times):
    assert list(parse_times(written)) == times


@pytest.mark.parametrize(
    "written",
    ["24:00", "7", "7:60", "13pm", "mon", "someday 07:00", "s 07:00", "mon- 07:00", "mon,,tue 07:00", "", "٧:٠٠"],
)
def test_what_is_no_time(written):
    with pytest.raises(ValueError):
        parse_times(written)


@pytest.mark.parametrize("clock", ["00:00", "02:30", "07:00", "23:59"])
def test_a_daily_time_comes_once_on_every_day_of_a_year(clock):
    rng, now, moments = random.Random(clock), at("2024-12-31 23:59:30"), []
    for _ in range(365):
        moments.append(datetime.fromtimestamp(now := next_time([clock], now)))
        now += rng.choice([0, 1, HOUR / 2, HOUR])
    assert len({moment.date() for moment in moments}) == 365 and moments[-1].year == 2025
    other_hours = [str(moment) for moment in moments if moment.strftime("%H:%M") != clock]
    assert other_hours == (["2025-03-30 03:30:00"] if clock == "02:30" else [])


def test_the_earliest_of_several_times_is_next():
    assert next_time(["mon 07:00"], at("2025-03-24 07:00")) == at("2025-03-31 07:00")
    assert next_time(["mon 07:00", "18:00"], at("2025-03-24 07:00")) == at("2025-03-24 18:00")


def test_a_period_keeps_its_beat_and_whole_days_keep_their_hour():
    start = at("2025-03-01 08:10:00.25")
    assert next_beat(start, 6 * HOUR, start + 13 * HOUR) == start + 18 * HOUR
    assert next_beat(start, DAY, start) == at("2025-03-02 08:10")
    assert next_beat(start, DAY, at("2025-04-02 08:30")) == at("2025-04-03 08:10")
    assert next_beat(start, 7 * DAY, at("2025-11-01 08:00")) == at("2025-11-01 08:10")
    assert period_start(start, DAY, at("2025-04-02 08:30")) == at("2025-04-02 08:10")
