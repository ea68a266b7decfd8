"""Our own connection goes down. A site is silent if it hangs up without an answer."""

import json

import pytest

from rss2imap.net import guard
from tests.support.posts import post, rss


class Sites:
    """There is one feed for each host in `feeds_on`. The hosts in `silent` do not answer."""

    def __init__(self, web, *feeds_on):
        self.silent, self.hosts, self.edition = set(), set(feeds_on), 0
        self.urls = [web.serve(f"/{number}", self._page(number, host), host) for number, host in enumerate(feeds_on)]

    def _page(self, number, host):
        def page(request):
            if host not in self.silent:
                request.conditional(rss([post(100 * self.edition + number)]))

        return page


def cron(gateway, *hours):
    said = ""
    for hour in hours:
        gateway.hours = hour
        said += gateway("-q", "run").all
    return said


def report(gateway):
    return json.loads(gateway("status", "--json", status=None).out)


def healths(gateway):
    return sorted(feed["health"] for feed in report(gateway)["feeds"])


def test_a_long_outage_is_one_event_and_ends_with_every_feed_polled(gateway, web):
    sites = Sites(web, 1, 2, 3, 4, 5, 6)
    rarely_due = {"url": sites.urls[0], "interval": "30d"}
    gateway.configure(rarely_due, *sites.urls[1:], {"url": gateway.publish(rss([])), "interval": "1m"})
    cron(gateway, 0)
    sites.silent = sites.hosts
    assert cron(gateway, 12, 13) == ""
    assert not report(gateway)["needs_attention"]
    assert cron(gateway, *range(16, 80, 4)).count("\n") == 1
    assert healths(gateway) == ["ok"] * 7
    assert report(gateway)["needs_attention"]
    assert "connection seems to be down" in gateway("status", status=1).out

    web.requests.clear()
    cron(gateway, *(80 + minutes / 60 for minutes in range(0, 60, 5)))
    assert len(web.requests) == 12

    sites.silent, sites.edition = set(), 1
    assert cron(gateway, 81.1) == ""
    assert len(gateway.mail("Feeds")) == 12
    assert [mail.subject for mail in gateway.mail("Feeds/Status")] == ["The connection has been down for 4h"]
    assert report(gateway)["offline_since"] is None


def test_the_notice_waits_for_a_mail_server_that_is_cut_off_too(on_own_server, web):
    gateway, sites = on_own_server, Sites(web, 1, 2)
    gateway.configure(*sites.urls)
    cron(gateway, 0)
    sites.silent = sites.hosts
    gateway.account.server.stop()
    assert cron(gateway, 12, 16, 20, 24).count("\n") == 1
    sites.silent = set()
    gateway.account.server.start()
    assert cron(gateway, 25, 26) == ""
    assert [mail.subject for mail in gateway.mail("Feeds/Status")] == ["The connection was down for 13h"]


def test_a_blip_is_not_mentioned_and_polls_only_what_is_due(gateway, web):
    sites = Sites(web, 1, 2, 3, 4, 5, 6, 7, 8)
    gateway.configure({"url": sites.urls[0], "interval": "1m"}, *sites.urls[1:])
    cron(gateway, 0)
    sites.silent = sites.hosts
    cron(gateway, 0.1)
    assert report(gateway)["offline_since"]
    sites.silent, sites.edition = set(), 1
    assert cron(gateway, 0.2) == ""
    assert len(gateway.mail()) - 8 in (2, 3)  # These are the two probes and the feed that is due.
    assert not gateway.mail("Feeds/Status")


@pytest.mark.parametrize(
    ("due", "others"),
    [
        pytest.param([1], [3], id="one feed"),
        pytest.param([1, 1, 1], [3], id="one site"),
        pytest.param([1, 2], [3], id="two sites, while a third is not due"),
        pytest.param([1, 1, 1], [], id="the only site"),
    ],
)
def test_silent_feeds_are_blamed_unless_other_sites_are_silent_too(gateway, web, due, others):
    sites = Sites(web, *due, *others)
    gateway.configure(*({"url": url, "interval": "1h" if n < len(due) else "30d"} for n, url in enumerate(sites.urls)))
    cron(gateway, 0)
    sites.silent = set(due)
    cron(gateway, *range(2, 60, 6))
    assert healths(gateway) == ["broken"] * len(due) + ["ok"] * len(others)
    assert len(gateway.mail("Feeds/Status")) == len(due)
    # Once the feeds are known to be broken, no other is asked on their account.
    assert len(web.seen(f"/{len(due)}")) <= 3


def test_a_few_new_addresses_are_taken_for_mistakes_and_many_for_an_outage(gateway, web):
    sites = Sites(web, 1, 2, 3, 4, 5, 6)
    sites.silent = sites.hosts
    gateway.configure(*sites.urls[:2])
    cron(gateway, 0)
    assert healths(gateway) == ["failing"] * 2
    gateway.configure(*sites.urls[2:])
    assert gateway("run").err.count("\n") == 1
    assert healths(gateway) == ["new"] * 4


def test_a_new_feed_that_works_ends_an_outage_that_was_none(gateway, web):
    sites = Sites(web, 1, 2, 3)
    gateway.configure(*sites.urls[:2])
    cron(gateway, 0)
    sites.silent = {1, 2}
    cron(gateway, 12)
    gateway.configure(*sites.urls)
    cron(gateway, 13, 14)
    assert healths(gateway) == ["failing", "failing", "ok"]


def test_a_server_at_home_says_nothing_about_the_connection(gateway, web, monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address != "127.0.0.1")
    sites = Sites(web, 1, 2, 3)
    gateway.configure(*sites.urls, defaults={"interval": "1h"})
    cron(gateway, 0)
    sites.silent, sites.edition = {2, 3}, 1
    cron(gateway, 2, 4)
    assert report(gateway)["offline_since"]
    assert len(web.seen("/0")) == 3


@pytest.mark.parametrize("page", [pytest.param(502, id="proxy"), pytest.param(b"<html>Log in</html>", id="hotel")])
def test_an_answer_from_a_box_in_between_neither_ends_the_outage_nor_breaks_a_feed(gateway, web, page):
    sites = Sites(web, 1, 2)
    gateway.configure(*sites.urls)
    cron(gateway, 0)
    sites.silent = sites.hosts
    cron(gateway, 12)
    web.pages = dict.fromkeys(web.pages, page)
    cron(gateway, 13, 40, 70)
    assert (healths(gateway), len(gateway.mail("Feeds/Status"))) == (["ok", "ok"], 1)


def test_a_named_feed_is_polled_alone_and_can_end_the_outage(gateway, web):
    sites = Sites(web, 1, 2, 3)
    gateway.configure(*sites.urls)
    cron(gateway, 0)
    sites.silent = sites.hosts
    cron(gateway, 12)
    web.requests.clear()
    assert "closed the connection" in gateway("run", sites.urls[0]).err
    sites.silent = set()
    gateway("run", sites.urls[0])
    assert (len(web.requests), report(gateway)["offline_since"]) == (2, None)
