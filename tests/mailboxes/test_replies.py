import pytest

from rss2imap.mailboxes.imap.replies import appended_uids, is_denied, is_server_fault, refusal_of, server_words


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        pytest.param("[TOOBIG] No", "size", id="TOOBIG"),
        pytest.param("[LIMIT] Mail size is larger than the maximum size allowed", "size", id="size in words"),
        pytest.param("[OVERQUOTA] No", "full", id="OVERQUOTA"),
        pytest.param("Mailbox is full", "full", id="full in words"),
        pytest.param("[UNAVAILABLE] No", "busy", id="UNAVAILABLE"),
        pytest.param("[INUSE] No", "busy", id="INUSE"),
        pytest.param("Request is throttled.", "busy", id="throttled"),
        pytest.param("[OVERQUOTA] Account exceeded command or bandwidth limits.", "busy", id="bandwidth as a quota"),
        pytest.param("Too many simultaneous connections.", "busy", id="connections"),
        pytest.param("Message contains invalid header", "other", id="the mail's fault"),
        pytest.param("", "other", id="no words"),
    ],
)
def test_the_kind_of_a_refusal(reply, kind):
    assert refusal_of(reply).kind == kind


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        pytest.param("Request is throttled. Suggested Backoff Time: 299500 milliseconds", 299.5, id="milliseconds"),
        pytest.param("Rate limit hit, retry after 30 seconds", 30, id="seconds"),
        pytest.param("Try again in 5 minutes", 300, id="minutes"),
        pytest.param("Throttled, wait 2 hours", 7200, id="hours"),
        pytest.param("Throttled, wait 9999 hours", 86400, id="at most a day"),
        pytest.param("[UNAVAILABLE] Error 503 (0.001 + 0.000 secs)", 0, id="other numbers"),
    ],
)
def test_the_wait_that_a_server_asks_for(reply, seconds):
    assert refusal_of(reply).retry_after == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        pytest.param(b"No room (0.001 + 0.000 secs).", "No room.", id="Dovecot's timings"),
        pytest.param(Exception("append failed: No room"), "No room", id="NO from imapclient"),
        pytest.param(Exception("APPEND command error: BAD [b'No room']"), "No room", id="BAD from imaplib"),
        pytest.param(b"No\r\nroom", "No room", id="several lines"),
        pytest.param(b"No r\xf6om", "No r\ufffdom", id="not UTF-8"),
        pytest.param(b"No folder 'Tech'", "No folder 'Tech'", id="ends in a quote"),
    ],
)
def test_only_the_servers_own_words_are_shown(reply, words):
    assert server_words(reply) == words


def test_a_long_reply_is_cut():
    assert len(server_words("word " * 1000)) <= 300


def test_a_fault_of_the_server_is_told_from_a_refusal():
    assert is_server_fault(b"[SERVERBUG] Internal error occurred.")
    assert not is_server_fault(b"[CANNOT] Invalid mailbox name")


def test_a_lack_of_rights_is_told_from_a_bad_name():
    assert is_denied(b"[NOPERM] No")
    assert is_denied(b"Permission denied")
    assert not is_denied(b"[CANNOT] Invalid mailbox name")


@pytest.mark.parametrize(
    ("reply", "mails", "places"),
    [
        pytest.param(b"[APPENDUID 9 4] Done", 1, [(9, 4)], id="one"),
        pytest.param(b"[APPENDUID 9 4:5,8] Done", 3, [(9, 4), (9, 5), (9, 8)], id="range and list"),
        pytest.param(b"[APPENDUID 9 5:4] Done", 2, [(9, 4), (9, 5)], id="range backwards"),
        pytest.param(b"[appenduid 9 4] Done", 1, [(9, 4)], id="lower case"),
        pytest.param(b"Done", 1, None, id="none"),
        pytest.param(b"[APPENDUID 9 4] Done", 2, None, id="too few"),
        pytest.param(b"[APPENDUID 9 1:4294967295] Done", 2, None, id="far too many"),
        pytest.param(b"[APPENDUID 9 *] Done", 1, None, id="no number"),
    ],
)
def test_the_uids_of_appended_mail(reply, mails, places):
    assert appended_uids(reply, mails) == places
