"""A run logs in while it waits for a new feed. That must change nothing if the feed then brings no mail."""

import pytest

from rss2imap.delivery import lockout
from rss2imap.errors import Error
from rss2imap.mailboxes.protocol import MailboxBusy
from tests.support.posts import post, rss


@pytest.fixture
def refuse_logins(monkeypatch):
    """Returns a function that makes every login fail with an error, and returns the list of attempts."""

    def refuse(error):
        attempts = []

        def open_mailbox(config, withhold):
            attempts.append(config)
            raise error

        monkeypatch.setattr(lockout, "open_mailbox", open_mailbox)
        return attempts

    return refuse


def test_a_failed_login_is_no_failure_of_a_run_without_mail(gateway, refuse_logins):
    refuse_logins(Error("the server is down"))
    gateway.configure(gateway.publish(rss([])))
    assert gateway("-q", "run").all == ""


def test_a_failed_login_is_reported_once_there_is_mail_and_is_not_repeated(gateway, refuse_logins, monkeypatch):
    attempts = refuse_logins(Error("the server is down"))
    gateway.configure(gateway.publish(rss([post(1)])))
    assert "the server is down; the mail waits" in gateway("-q", "run", status=1).err
    assert len(attempts) == 1
    monkeypatch.undo()
    gateway("run")
    assert len(gateway.mail()) == 1


def test_a_pause_that_the_early_login_met_is_kept_in_silence(gateway, refuse_logins):
    attempts = refuse_logins(MailboxBusy("too many logins", 600))
    for name in ("one.xml", "two.xml"):
        gateway.configure(gateway.publish(rss([]), name))
        assert gateway("-q", "run").all == ""
    assert len(attempts) == 1
