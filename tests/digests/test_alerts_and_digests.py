import pytest

from rss2imap.config.settings import Alert, Stories
from rss2imap.digests.schedule import period_start
from rss2imap.model import StoryArticle
from rss2imap.stories.alerts import deserves_alert
from rss2imap.stories.score import score
from rss2imap.text import HOUR


def report(publisher, hours_ago=0, **changes):
    article = StoryArticle("Cars recalled", "A rainbow", publisher, -hours_ago * HOUR, feed=publisher, tier=1)
    return article._replace(**changes)


def test_score_parts():
    reports = [report("a", 4), report("a", feed="a2", tier=3), report("b", tier=2), report("c", feed="a")]
    parts = score(reports, Stories(keywords=(("Recall", 2), ("rain", 5), ("car", 0.5))), now=0)
    assert parts == (3 * 2, 1.5 * (1 + 0.5), 2 * 2.5, -0.5 * 4)
    assert parts.total() == 11.25


@pytest.mark.parametrize(
    ("reports", "alert", "deserved"),
    [
        pytest.param([report("a", 0.9), report("b")], Alert(), True, id="confirmed within the hour"),
        pytest.param([report("a", 1.1), report("b")], Alert(), False, id="confirmed too late"),
        pytest.param([report("a", 30), report("b", 30)], Alert(), False, id="old news"),
        pytest.param([report("a"), report("a", feed="a2")], Alert(), False, id="one publisher with two feeds"),
        pytest.param([report("a"), report("b", tier=2)], Alert(), False, id="confirmed by a lower tier"),
        pytest.param([report("a"), report("b", backlog=True)], Alert(), False, id="confirmed by backlog"),
        pytest.param([report("a"), report("b")], Alert(confirmations=0), False, id="confirmations turned off"),
        pytest.param([report(name, tier=3) for name in "abc"], Alert(score=10), True, id="score reached"),
        pytest.param([report(name, 1, tier=3) for name in "abc"], Alert(score=10), False, id="score lost with age"),
    ],
)
def test_alerts(reports, alert, deserved):
    assert deserves_alert(reports, alert, Stories(), now=0) is deserved


def test_periods_keep_their_beat_and_skip_what_was_missed():
    assert [period_start(0, 100, now) for now in (99, 130, 1050)] == [None, 100, 1000]
    assert period_start(10**6, 100, 5) == period_start(None, 100, 5) == 5
