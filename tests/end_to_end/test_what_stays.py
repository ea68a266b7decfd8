"""What the reader marked, wrote on or moved stays, and so does mail whose lifetime is long or unknown."""

from unittest.mock import patch

import pytest

from rss2imap.delivery.appender import Appender
from rss2imap.store.database import open_store
from tests.support.gateway import Gateway
from tests.support.imap_relay import imitating, refusing
from tests.support.posts import post, rss, subjects, titles

SEEN, DAY = "\\Seen", 24
POSTS = [post(number) for number in range(3)]


def show(gateway, posts, days=0, feed=None, **settings):
    gateway.hours = days * DAY
    gateway.configure({"url": gateway.publish(rss(posts)), **(feed or {})}, **settings)
    return gateway.poll()


def annotate(gateway, mail, old=b"Subject: ", new=b"Subject: Ring back: "):
    gateway.account.store(mail.folder, mail.raw.replace(old, new, 1), SEEN)


def second_machine(gateway):
    (gateway.home / "other").mkdir()
    return Gateway(gateway.home / "other", gateway.account)


def test_of_two_gateways_copies_both_keep_the_first(on_server):
    other, submit = second_machine(on_server), Appender.submit

    def overtaken(*arguments):
        with patch.object(Appender, "submit", submit):
            show(other, POSTS[:1])
        submit(*arguments)

    with patch.object(Appender, "submit", overtaken):
        show(on_server, POSTS[:1])
    assert [mail.place[1] for mail in on_server.mail()] == [1]
    show(other, POSTS[:2])
    assert subjects(on_server.mail()) == titles(POSTS[:2])


@pytest.mark.parametrize(
    "change",
    [(b"Subject: ", b"Subject: Ring back: "), (b"Subject: ", b"X-Label: ring\r\nSubject: "), (b"<p>", b"<p>Ring. ")],
    ids=["subject", "label", "body"],
)
@pytest.mark.parametrize("keeps_original", [True, False])
def test_an_annotated_mail_outlasts_copies_edits_and_expiry(on_imap, change, keeps_original):
    show(on_imap, POSTS[:1], feed={"expire": "1d"})
    (original,) = on_imap.mail()
    annotate(on_imap, original, *change)
    if not keeps_original:
        on_imap.account.delete(original)
    show(on_imap, [post(0, plus="Corrected."), POSTS[1]], feed={"expire": "1d"})
    on_imap.lose_database()
    on_imap("rebuild")
    show(on_imap, POSTS[1:], days=5, feed={"expire": "1d"})
    assert [change[1] in mail.raw for mail in on_imap.mail()].count(True) == 1


def test_a_note_written_into_a_maildirs_file_stays(gateway):
    show(gateway, POSTS[:2], feed={"expire_unread": "1d"})
    mail = gateway.mail()[0]
    mail.place.write_bytes(mail.raw.replace(b"Subject: ", b"Subject: Ring back: "))
    show(gateway, POSTS[:2], days=2, feed={"expire_unread": "1d"})
    assert subjects(gateway.mail()) == [f"Ring back: {mail.subject}"]


@pytest.mark.parametrize(
    ("flag", "stays"),
    [("\\Answered", 1), ("$label1", 1), ("$Forwarded", 1), ("NonJunk", 0), ("$NotJunk", 0), ("ours", 0)],
)
def test_only_the_readers_marks_keep_a_mail(on_server, flag, stays):
    settings = {"defaults": {"expire": "1d"}, "rules": [{"match": {"title": "No 0"}, "flags": ["ours"]}]}
    show(on_server, POSTS[:1], **settings)
    on_server.account.flag(on_server.mail()[0], SEEN, flag)
    show(on_server, POSTS[:1], days=2, **settings)
    assert len(on_server.mail()) == stays


def test_dovecots_names_tell_a_maildirs_tags_from_its_junk_keywords(gateway):
    show(gateway, POSTS[:2], feed={"expire": "1d"})
    junk, tagged = gateway.mail()
    (junk.place.parents[1] / "dovecot-keywords").write_text("0 NonJunk\n1 $label1\n")
    for mail, letter in ((junk, "a"), (tagged, "b")):
        mail.place.rename(mail.place.parents[1] / "cur" / f"{mail.place.name}:2,S{letter}")
    show(gateway, POSTS[:2], days=2, feed={"expire": "1d"})
    assert subjects(gateway.mail()) == [tagged.subject]


def test_an_article_that_went_through_a_control_folder_stays(on_either):
    settings = {"defaults": {"expire_unread": "1d"}, "control": True}
    show(on_either, POSTS[:2], **settings)
    mail = on_either.mail("Feeds")[0]
    on_either.account.store("Feeds/Control/Unsubscribe", mail.raw)
    on_either.account.delete(mail)
    on_either.hours = 2 * DAY
    on_either.poll()
    assert subjects(on_either.mail("Feeds")) == [mail.subject]


def test_mail_that_was_moved_away_and_back_stays(on_either):
    show(on_either, POSTS[:2], feed={"expire_unread": "1d"})
    mail = on_either.mail()[0]
    on_either.account.delete(mail)
    on_either.account.store("Feeds", mail.raw)
    show(on_either, POSTS[:2], days=2, feed={"expire_unread": "1d"})
    assert subjects(on_either.mail()) == [mail.subject]


def test_mail_in_the_readers_folder_stays_when_a_rule_names_that_folder(on_either):
    show(on_either, POSTS[:2])
    on_either.account.archive(mail := on_either.mail()[0])
    show(on_either, POSTS[:2], days=2, feed={"folder": "Archive", "expire_unread": "1d"})
    assert subjects(on_either.mail()) == [mail.subject]


@pytest.mark.parametrize(("dedupe", "left"), [("everywhere", ["Feeds/News"]), ("folder", ["Feeds/Blog"])])
def test_an_article_of_two_feeds_has_the_longer_lifetime(gateway, dedupe, left):
    news = {"url": gateway.publish(rss(POSTS[:1]), "news.xml"), "category": "News", "expire_unread": "1d"}
    blog = {"url": gateway.publish(rss(POSTS[:1]), "blog.xml"), "category": "Blog"}
    for days, feeds in ((0, [news]), (0, [news, blog]), (3, [news, blog]), (6, [news])):
        gateway.hours = days * DAY
        gateway.configure(*feeds, dedupe=dedupe)
        gateway.poll()
    assert [mail.folder for mail in gateway.mail()] == left


def test_a_feed_that_is_removed_with_its_rule_keeps_the_lifetime_of_that_rule(gateway):
    defaults = {"expire_unread": "1d"}
    show(gateway, POSTS[:1], defaults=defaults, rules=[{"match": {"feed": "Journal"}, "expire_unread": "never"}])
    gateway.configure(defaults=defaults)
    gateway.hours = 3 * DAY
    gateway.poll()
    assert len(gateway.mail()) == 1


def test_mail_stays_if_its_removed_feeds_lifetime_was_never_recorded(gateway):
    show(gateway, POSTS[:1], defaults={"expire_unread": "1d"})
    with open_store(str(gateway.database), "write") as store:
        store._connection.execute("DELETE FROM lifetimes")  # Earlier releases did not record it.
    gateway.configure(defaults={"expire_unread": "1d"})
    gateway.hours = 3 * DAY
    gateway.poll()
    assert len(gateway.mail()) == 1


def test_a_digest_stays_if_one_of_its_feeds_is_kept_for_ever_later(gateway):
    def run(hours, lifetime_of_second):
        lifetimes = ("2d", lifetime_of_second)
        feeds = ({"url": gateway.publish(rss([POSTS[n]]), f"{n}.xml"), "expire_unread": lifetimes[n]} for n in (0, 1))
        gateway.configure(*feeds, defaults={"digest": "07:00"})
        gateway.hours = hours
        gateway.poll()
        return len(gateway.mail())

    assert [run(0, "1d"), run(25, "1d"), run(100, "never"), run(130, "1d")] == [0, 1, 1, 0]


def test_another_gateways_digest_does_not_expire_by_our_defaults(on_either):
    other = second_machine(on_either)
    for days in (0, 1):
        show(other, POSTS[:1], days, feed={"digest": "1h", "folder": "Feeds/Digests"})
    (digest,) = other.mail()
    for days in (1, 3, 6):
        show(on_either, POSTS[1:], days, feed={"folder": "Feeds/Digests"}, defaults={"expire_unread": "1d"})
    assert subjects(on_either.mail()) == [digest.subject]


@pytest.mark.parametrize(
    ("days", "left"),
    [([3650, 0, 20], 3), ([3650, 3652, 3660], 3), ([3650, 0, 31], 0), ([3650, 3681], 0)],
    ids=["set right", "still wrong", "then as usual", "really that late"],
)
def test_a_leap_of_the_clock_does_not_count_towards_a_lifetime(gateway, days, left):
    for day in (0, *days):
        show(gateway, POSTS, day, feed={"expire_unread": "30d"})
    assert len(gateway.mail()) == left


def test_mail_delivered_by_a_clock_that_was_years_behind_does_not_expire_at_once(gateway):
    for day in (-3650, 0):
        show(gateway, POSTS, day, feed={"expire_unread": "30d"})
    assert len(gateway.mail()) == 3


def test_a_dry_run_shows_what_would_expire_and_a_run_counts_it(on_either):
    show(on_either, POSTS, feed={"expire_unread": "1d"})
    flagged, *others = on_either.mail()
    on_either.account.flag(flagged, "\\Flagged")
    on_either.hours = 2 * DAY
    said = on_either("run", "--dry-run").out
    assert "2 mails would expire" in said and len(on_either.mail()) == 3
    assert [mail.subject in said for mail in (flagged, *others)] == [False, True, True]
    assert "2 mails expired" in on_either("run").out and len(on_either.mail()) == 1


def test_an_edit_between_a_folders_rename_and_the_rules_change_arrives(on_either):
    edited = [post(0, plus="Corrected.")]
    show(on_either, POSTS[:1], feed={"category": "Old"})
    on_either.account.rename("Feeds/Old", "Feeds/New")
    show(on_either, edited, feed={"category": "Old"})
    show(on_either, edited, days=9, feed={"category": "New"})
    assert [(mail.folder, "Corrected." in mail.plain) for mail in on_either.mail()] == [("Feeds/New", True)]


def test_a_refused_password_is_tried_ever_more_rarely_and_a_new_one_at_once(on_imap):
    def refuse(command, ask):
        is_old = command.verb == "LOGIN" and "old-word" in command.arguments
        return command.answer("NO [AUTHENTICATIONFAILED] Authentication failed.") if is_old else ask(command)

    with imitating(on_imap, refuse) as heard:
        on_imap.configure(on_imap.publish(rss(POSTS)), **on_imap.account.settings(password="old-word"))
        for minutes in range(0, 120, 6):
            on_imap.hours = minutes / 60
            said = on_imap("run", status=1).err
        assert heard.verbs().count("LOGIN") == 4 and "tried again in" in said
        on_imap.configure("feed.xml")
        on_imap("run")
    assert len(on_imap.mail()) == 3


def test_a_check_that_logs_in_ends_the_wait_after_a_refusal(on_imap):
    refusals = [True]
    with imitating(on_imap, refusing("LOGIN", "NO [AUTHENTICATIONFAILED] No.", lambda _: refusals and refusals.pop())):
        on_imap.configure(on_imap.publish(rss(POSTS)))
        on_imap("run", status=1)
        on_imap("run", status=1)
        on_imap("check")
        on_imap("run")
    assert len(on_imap.mail()) == 3


def test_a_lifetime_that_is_set_just_before_remove_holds(gateway):
    show(gateway, POSTS[:1], defaults={"expire_unread": "1d"})
    gateway("set", "Journal", "expire_unread=never")
    gateway("remove", "Journal")
    gateway.hours = 3 * DAY
    gateway.poll()
    assert len(gateway.mail()) == 1


@pytest.mark.parametrize("option", ["expire", "expire_unread"])
def test_rebuild_does_not_bring_expired_mail_back(on_either, option):
    show(on_either, POSTS, feed={option: "7d"})
    for mail in on_either.mail() if option == "expire" else ():
        on_either.account.flag(mail, SEEN)
    show(on_either, POSTS, days=9, feed={option: "7d"})
    on_either.lose_database()
    on_either("rebuild")
    news = post(9, date=POSTS[0]["date"] + 8 * 86400)
    show(on_either, [news, *POSTS], days=9, feed={option: "7d"})
    assert subjects(on_either.mail()) == titles([news])
    assert "old enough to have expired" in on_either("why", POSTS[0]["link"]).out


def test_rebuild_skips_nothing_that_was_published_after_the_last_delivery(gateway):
    show(gateway, POSTS[:1], feed={"expire": "7d"})
    gateway.lose_database()
    gateway.hours = 20 * DAY
    gateway("rebuild")
    missed = post(9, date=POSTS[0]["date"] + 4 * 86400)
    show(gateway, [missed, POSTS[0]], days=20, feed={"expire": "7d"})
    assert subjects(gateway.mail()) == titles([POSTS[0], missed])


def test_the_edit_of_an_annotated_mail_arrives_unread_beside_it(on_either):
    show(on_either, POSTS[:1])
    annotate(on_either, original := on_either.mail()[0])
    on_either.account.delete(original)
    show(on_either, [post(0, plus="Corrected.")])
    assert {"Corrected." in mail.plain: mail.flags for mail in on_either.mail()} == {False: {SEEN}, True: set()}


@pytest.mark.parametrize("rebuilds", [True, False])
def test_a_new_database_does_not_believe_a_clock_that_is_years_ahead(gateway, rebuilds):
    show(gateway, POSTS[:2], feed={"expire_unread": "30d"})
    gateway.lose_database()
    if rebuilds:
        gateway("rebuild")
    for days in (1800, 1802):
        show(gateway, [post(9, date=None)], days, feed={"expire_unread": "30d"})
    assert len(gateway.mail()) == 3


def test_rebuild_of_a_whole_database_skips_no_old_article(gateway):
    show(gateway, POSTS[:1], feed={"expire_unread": "7d"})
    gateway("rebuild")
    show(gateway, [post(9, date=POSTS[0]["date"] - 10 * 86400)], feed={"expire_unread": "7d"})
    assert len(gateway.mail()) == 2


@pytest.mark.parametrize("then", ["rebuild", "edit"])
def test_that_a_mail_was_moved_by_hand_is_remembered(on_imap, then):
    show(on_imap, POSTS[:1], feed={"expire_unread": "1d"})
    on_imap.account.delete(mail := on_imap.mail()[0])
    on_imap.account.store("Feeds", mail.raw)
    if then == "rebuild":
        on_imap("rebuild")
    else:
        show(on_imap, [post(0, plus="Corrected.")], feed={"expire_unread": "1d"})
    show(on_imap, [], days=3, feed={"expire_unread": "1d"})
    assert subjects(on_imap.mail()) == [mail.subject]


@pytest.mark.parametrize(("header", "left"), [(b"X-Keywords: todo", 1), (b"X-Keywords: ", 0), (b"X-TUID: 1a", 0)])
def test_a_tag_in_a_header_keeps_a_mail(gateway, header, left):
    show(gateway, POSTS[:1], feed={"expire_unread": "1d"})
    (mail,) = gateway.mail()
    mail.place.write_bytes(header + b"\n" + mail.raw)
    show(gateway, POSTS[:1], days=2, feed={"expire_unread": "1d"})
    assert len(gateway.mail()) == left


@pytest.mark.parametrize("notice", ["Dieser Beitrag wurde von einem Moderator entfernt.", "Subscribe to see it all"])
def test_a_short_post_outlasts_a_notice_under_its_title(gateway, notice):
    keys = {"title": "Landlord kept my whole deposit", "link": "https://forum.example/landlord-kept-my-whole-deposit"}
    text = "He claims carpet damage that was already there when we came, and I have photos. Small claims court?"
    for body in (text, notice):
        show(gateway, [post(0, body=body, **keys), POSTS[1]])
    assert any("carpet damage" in mail.plain for mail in gateway.mail())


def test_warnings_with_like_titles_all_stay(gateway):
    texts = {"wind": "Gusts of 110 km/h along the coast tonight.", "ice": "Slippery roads from early morning."}
    for hour, (kind, text) in enumerate(texts.items()):
        date = POSTS[0]["date"] + 3600 * hour
        show(gateway, [post(0, title=f"Severe weather warning: {kind}", body=text, date=date), POSTS[1]])
    assert len(gateway.mail()) == 3


def test_a_flagged_picture_is_not_replaced_by_another(gateway):
    show(gateway, [post(0, body='<img src="/cat.jpg">')])
    gateway.account.flag(gateway.mail()[0], "\\Flagged")
    show(gateway, [post(0, body='<img src="/removed.png">')])
    assert sorted("cat.jpg" in mail.html for mail in gateway.mail()) == [False, True]
