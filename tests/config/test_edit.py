import pytest
from hypothesis import given
from hypothesis import strategies as st

from rss2imap.config.edit import literal, with_feeds, without_feed
from rss2imap.config.load import parse
from rss2imap.errors import UsageError

FILE = "/rules.yaml"
LAYOUTS = {
    "maildir: m  # é\n# end": "maildir: m  # é\nfeeds:\n  - new\n# end",
    "maildir: m": "maildir: m\nfeeds:\n  - new\n",
    "feeds: []  # none\nmaildir: m\n": "feeds:  # none\n  - new\nmaildir: m\n",
    "feeds:\n# none\nmaildir: m\n": "feeds:\n  - new\n# none\nmaildir: m\n",
    "\ufefffeeds:\r\n- a  # one\r\n\r\n# next\r\nmaildir: m\r\n": (
        "\ufefffeeds:\r\n- a  # one\r\n- new\r\n\r\n# next\r\nmaildir: m\r\n"
    ),
    "maildir: m\nfeeds:\n    -\n      url: a-b\n      name: |\n        x\n": (
        "maildir: m\nfeeds:\n    -\n      url: a-b\n      name: |\n        x\n    - new\n"
    ),
    "maildir: m\nfeeds: [😀, b,]  # two\n": "maildir: m\nfeeds: [😀, b, new,]  # two\n",
    "maildir: m\nfeeds: a  # one\n": "maildir: m\nfeeds:  # one\n  - a\n  - new\n",
    "maildir: m\nfeeds:\n  url: a\n  name: b\n": "maildir: m\nfeeds:\n  - url: a\n    name: b\n  - new\n",
    '{"maildir": "m"}': '{"maildir": "m", "feeds": [new]}',
    '{"maildir": "m", "feeds": []}': '{"maildir": "m", "feeds": [new]}',
}


@pytest.mark.parametrize("before", LAYOUTS)
def test_adding_keeps_the_layout(before):
    assert with_feeds(before, [{"url": "new"}], FILE) == LAYOUTS[before]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "feeds:\n  # keep\n  - url: a  # goes\n    # this too\n    name: x\n  - b\n",
            "feeds:\n  # keep\n    # this too\n  - b\n",
        ),
        ("feeds:\n  - b\n  - a", "feeds:\n  - b\n"),
        ("feeds: [a, b]  # c\n", "feeds: [b]  # c\n"),
        ("feeds: [b, {url: a}]\n", "feeds: [b]\n"),
        ("feeds: a\n", "feeds: []\n"),
    ],
)
def test_removing_keeps_the_rest(before, after):
    assert without_feed("maildir: m\n" + before, "a", FILE) == "maildir: m\n" + after


def test_a_change_that_would_break_the_file_is_refused():
    with pytest.raises(UsageError, match="left as it was"):
        without_feed("maildir: m\nfeeds:\n- &base {url: a}\n- {<<: *base, url: b}\n", "a", FILE)


@given(
    st.sampled_from(list(LAYOUTS)),
    st.text(min_size=1).map(str.strip) | st.sampled_from(["${HOME}", "$${X}", "null", "a: #b"]),
)
def test_any_name_stays_a_name(layout, name):
    name = name.replace("\0", "x")
    text = with_feeds(layout, [{"url": "new", "name": literal(name)}], FILE)
    assert parse(text, FILE, {"HOME": "secret"}).feeds[-1].name == name
    assert len(parse(without_feed(text, "new", FILE), FILE, {}).feeds) == len(parse(layout, FILE, {}).feeds)
