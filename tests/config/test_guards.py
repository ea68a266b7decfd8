"""What rules.yaml and imported files are refused for."""

import pytest

from rss2imap.config import edit
from rss2imap.config.load import parse
from rss2imap.errors import UsageError
from rss2imap.importers.feed2imap import read_feed2imap
from rss2imap.importers.opml import read_opml
from rss2imap.importers.rss2email import read_rss2email
from rss2imap.text import DAY, HOUR

LOGIN = "defaults:\n  user: me  # mine\n  password: word\n  headers: {X-Key: k, Accept-Language: de}\n"


def read(text, **environment):
    return parse(f"maildir: m\n{text}", "/rules.yaml", environment)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("defaults: {expire: 6M}", "180d"),
        ("defaults: {expire: 120m}", "3600d"),
        ("defaults: {expire_unread: 1y6m}", "180d"),
        ("defaults: {expire: 2 Months}", "60d"),
        ("defaults: {expire: '1,5d'}", "1.5d"),
        ("defaults: {expire: 1.500d}", "1500d"),
        ("defaults: {expire: 30}", "30d"),
        ("defaults: {expire: 0}", "never"),
        ("defaults: {expire: 59min}", "1h"),
        ("defaults: {interval: 1M}", '"min"'),
        ("defaults: {digest: 1M}", "30d"),
        ("keep: 3m", "90d"),
        ("keep: 10s", "forever"),
        ("rules: [{match: {older_than: 6m}, drop: true}]", "180d"),
        ("rules: [{match: {}, expire: 3M}]", "90d"),
    ],
)
def test_a_duration_that_could_be_misread_is_refused(text, advice):
    with pytest.raises(UsageError, match=r"rules\.yaml:2") as refusal:
        read(text)
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "seconds"), [("1h", HOUR), ("90min", 1.5 * HOUR), ("1H30M", 1.5 * HOUR), ("1.5d", 1.5 * DAY)]
)
def test_plain_lifetimes(text, seconds):
    assert read(f"defaults: {{expire: {text}, interval: 15m}}").defaults.mail_options.expire == seconds


def test_a_default_login_goes_only_to_the_listed_hosts():
    own, other = read(f"{LOGIN}  login_hosts: A.example\nfeeds: [http://a.example:81/1, http://b.a.example/2]").feeds
    assert (own.http.user, own.http.password, len(own.http.headers)) == ("me", "word", 2)
    assert (other.http.user, other.http.password, other.http.headers) == ("", "", (("Accept-Language", "de"),))


@pytest.mark.parametrize("login", ["user: me", "password: word", "headers: {Cookie: c}"])
def test_a_second_host_for_a_default_login_is_refused(login):
    text = f"defaults: {{{login}}}\nfeeds:\n- http://a.example/1\n- http://a.example/2\n- local.xml\n"
    assert len(read(text).feeds) == 3
    with pytest.raises(UsageError, match=r"rules\.yaml:7.*login_hosts"):
        read(text + "- http://b.example/")


def test_harmless_headers_and_own_logins_need_no_list():
    read("defaults: {headers: {Referer: x}}\nfeeds: [http://a.example/, http://b.example/]")
    read("defaults: {password: a}\nfeeds: [http://a.example/, {url: 'http://b.example/', password: b}]")


@pytest.mark.parametrize("mine", ["https://a.example/feed", "https://${HOST}/feed", "${SITE}/feed"])
def test_adding_a_feed_keeps_the_login_where_it_was(mine):
    text = edit.with_feeds(f"maildir: m\n{LOGIN}feeds:\n- {mine}\n", [{"url": "https://b.example/"}], "/rules.yaml")
    feeds = parse(text, "/rules.yaml", {"HOST": "a.example", "SITE": "https://a.example"}).feeds
    assert [feed.http.password for feed in feeds] == ["word", ""] and "# mine" in text


def test_the_first_feed_that_is_added_does_not_get_the_login():
    text = edit.with_feeds(f"maildir: m\n{LOGIN}", [{"url": "https://b.example/"}], "/rules.yaml")
    assert parse(text, "/rules.yaml", {}).feeds[0].http.password == ""


@pytest.mark.parametrize("reader", [read, lambda text: read_feed2imap(text, "rc")], ids=["rules", "import"])
@pytest.mark.parametrize(
    ("first", "step", "levels", "words"),
    [
        ("[x, x]", "[@, @, @, @, @, @, @, @]", 12, "too large"),
        ("{k: v}", "{<<: [@, @, @, @, @, @]}", 12, "too large"),
        ("x" * 100_000, "[@, @, @, @, @, @, @, @, @, @]", 2, "too large"),
        ("[x]", "[@]", 40, "levels deep"),
        ("[*a0]", "", 0, "itself"),
    ],
    ids=["lists", "merges", "long text", "chain", "loop"],
)
def test_aliases_count_as_what_they_stand_for(reader, first, step, levels, words):
    lines = [f"- &a{n + 1} {step.replace('@', f'*a{n}')}" for n in range(levels)]
    with pytest.raises(UsageError, match=words):
        reader("\n".join(["feeds:", f"- &a0 {first}", *lines]))


def test_many_feeds_can_share_options_through_an_alias():
    feeds = "".join(f"- {{<<: *shared, url: 'https://a.example/{n}'}}\n" for n in range(1000))
    assert {feed.tier for feed in read(f"feeds:\n- &shared {{url: a.xml, tier: 1}}\n{feeds}").feeds} == {1}


def test_limits_on_imported_files():
    feed = '<outline xmlUrl="https://a.example/"/>'
    assert len(read_opml(feed * 10_000).feeds) == 10_000
    for text in (feed * 10_001, "<outline/>" * 100_001, f'<outline text="{"x" * 2001}">{feed}'):
        with pytest.raises(UsageError, match="the limit is"):
            read_opml(text)
    with pytest.raises(UsageError, match="the limit is"):
        read_rss2email("[DEFAULT]" + "\n" * 100_000)
