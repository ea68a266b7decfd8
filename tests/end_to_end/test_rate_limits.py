"""Sites that limit requests."""

import json
import threading
import time
from collections import Counter

import apsw
import pytest

from rss2imap.polling import sites
from rss2imap.store.schema import APPLICATION_ID, MIGRATIONS
from tests.support.posts import post, prose, rss
from tests.support.web import replying

FEED = rss([post(1)])


@pytest.fixture(autouse=True)
def quick_pace(monkeypatch):
    monkeypatch.setattr(sites, "DELAY_AFTER_BURST", 0.01)


class Limit:
    """A page that serves `per_run` requests in each run, and refuses the rest."""

    def __init__(self, gateway, per_run, refusal):
        self.gateway, self.per_run, self.refusal = gateway, per_run, refusal
        self.asked, self.served, self.refused, self.lock = Counter(), Counter(), 0, threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.asked[self.gateway.hours] += 1
            is_served = self.asked[self.gateway.hours] <= self.per_run
            self.served[request.path] += is_served
            self.refused += not is_served
        request.reply(200, FEED) if is_served else self.refusal(request)


def cron(gateway, minutes):
    said = ""
    for minute in minutes:
        gateway.hours = minute / 60
        said += gateway("-q", "run").all
    return said


def healths(gateway):
    return Counter(feed["health"] for feed in json.loads(gateway("status", "--json", status=None).out)["feeds"])


@pytest.mark.parametrize(
    "refusal",
    [
        pytest.param(replying(429, RateLimit_Reset=100), id="429 with a reset"),
        pytest.param(replying(429), id="bare 429"),
        pytest.param(replying(403, X_RateLimit_Remaining=0, X_RateLimit_Reset=100), id="403 that names a limit"),
    ],
)
def test_feeds_take_turns_and_none_is_blamed(gateway, web, refusal):
    limit = Limit(gateway, 1, refusal)
    gateway.configure(*(web.serve(f"/{number}", limit) for number in range(6)), defaults={"interval": "1m"})
    assert cron(gateway, range(0, 12 * 11, 11)) == ""
    assert list(limit.served.values()) == [2] * 6
    assert list(limit.asked.values())[1:] == [2] * 11
    assert healths(gateway) == {"ok": 6}


def test_a_limit_that_is_used_up_ends_the_visit_before_any_refusal(gateway, web):
    last = replying(200, FEED, X_Ratelimit_Remaining="0.0", X_Ratelimit_Reset=1800)
    gateway.configure(*(web.serve(f"/{number}", last) for number in range(3)), site_connections=1)
    cron(gateway, [0, 29, 31])
    assert [request.path for request in web.requests] == ["/0", "/1"]


def test_a_limit_that_is_renewed_in_a_moment_is_waited_for(gateway, web):
    last = replying(200, FEED, RateLimit='"burst";r=0;t=1')
    gateway.configure(web.serve("/0", last), web.serve("/1", FEED), site_connections=1)
    started = time.monotonic()
    assert "2 feeds polled:" in gateway("run").out
    assert time.monotonic() - started >= 1


def test_a_burst_that_earns_403s_slows_us_down_for_a_while(gateway, web):
    limit = Limit(gateway, 3, replying(403))
    gateway.configure(*(web.serve(f"/{number}", limit) for number in range(12)))
    cron(gateway, [0])
    refused_at_first = limit.refused
    cron(gateway, range(5, 40, 5))
    assert (limit.refused, healths(gateway)) == (refused_at_first, {"ok": 12})
    limit.per_run = 100
    for hours, allowed in ((7, 6), (49, 12)):
        cron(gateway, [hours * 60])
        assert limit.asked[hours] == allowed


def test_a_ban_that_outlasts_the_pause_costs_one_request_at_a_time(gateway, web):
    limit = Limit(gateway, 3, replying(403))
    gateway.configure(*(web.serve(f"/{number}", limit) for number in range(12)))
    cron(gateway, [0])
    limit.per_run, limit.refused = 0, 0
    cron(gateway, range(5, 60, 5))
    assert 0 < limit.refused <= 4
    limit.per_run = 3
    cron(gateway, range(60, 180, 5))
    assert healths(gateway) == {"ok": 12}


@pytest.mark.parametrize(
    ("status", "bad"),
    [pytest.param(403, 1, id="one 403"), pytest.param(403, 3, id="several 403s"), pytest.param(429, 1, id="429")],
)
def test_feeds_that_are_always_refused_are_found_out_and_starve_no_other(gateway, web, status, bad):
    good = [web.serve(f"/good{number}", FEED) for number in range(4)]
    refused = [web.serve(f"/bad{number}", status) for number in range(bad)]
    gateway.configure(good[0], *refused, *good[1:], defaults={"interval": "1h"}, site_connections=1)
    cron(gateway, range(0, 50 * 60, 30))
    assert healths(gateway) == {"ok": 4, "broken": bad}
    assert len(gateway.mail("Feeds/Status")) == bad
    assert min(len(web.seen(f"/good{number}")) for number in range(4)) >= 35


def test_a_site_that_forbids_everything_from_the_start_is_not_taken_for_a_burst(gateway, web):
    gateway.configure(*(web.serve(f"/{number}", 403) for number in range(6)))
    assert gateway("run").err.count("user_agent") == 6


def test_a_site_that_refuses_everything_for_days_gets_one_notice_and_one_on_recovery(gateway, web):
    limit = Limit(gateway, 0, replying(429))
    gateway.configure(*(web.serve(f"/{number}", limit) for number in range(5)))
    assert cron(gateway, range(0, 60 * 60, 130)).count("\n") == 1
    limit.per_run = 100
    cron(gateway, [62 * 60])
    subjects = [mail.subject for mail in gateway.mail("Feeds/Status")]
    assert subjects == ["127.0.0.1 has refused every request for 26h", "127.0.0.1 answers again"]
    assert healths(gateway) == {"ok": 5}


def test_a_pause_from_the_first_database_format_still_holds(gateway, web):
    connection = apsw.Connection(str(gateway.database))
    connection.execute(f"{MIGRATIONS[0]}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1")
    connection.execute("INSERT INTO pauses VALUES ('127.0.0.1', ?, 3600)", (time.time(),))
    connection.close()
    gateway.configure(web.serve("/feed", FEED))
    cron(gateway, [55])
    assert not web.requests
    cron(gateway, [65])
    assert web.requests


def test_site_delay_spaces_pictures_enclosures_and_pages_too(gateway, web):
    times = []

    def timed(path, body):
        def page(request):
            times.append(time.monotonic())
            request.reply(200, body)

        return web.serve(path, page)

    pictures = "".join(f'<img src="{timed(f"/{number}.gif", b"GIF89a")}">' for number in range(2))
    article = post(1, body=f"<p>{prose(1, 30)}</p>{pictures}", link=timed("/page", b""), audio=timed("/a.mp3", b"a"))
    options = {"site_delay": "300ms", "images": "embed", "attach": True, "full_text": True}
    gateway.configure({"url": timed("/feed", rss([article])), **options})
    started = time.monotonic()
    gateway("run")
    # A busy machine can delay one request until the next is due, but no request can come before its own turn.
    assert [moment - started >= 0.3 * turn for turn, moment in enumerate(times)] == [True] * 5
