import random
import re
import string

import pytest

from rss2imap.masking import public, secrets_in
from rss2imap.text import redact

TOKEN = "Hd4Wq81zKp0Rv5Ye7Bm2"


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("https://a.example/private/{}/feed.xml", TOKEN),
        ("https://a.example/private/{}/feed.xml", "walrus77"),
        ("https://a.example/podcast/12/{}.rss", "6f1c2a9e-41b7-4c0d-9a55-0e3d7b8c1f24"),
        ("https://a.example/{}", f"my-evening-show-{TOKEN}"),
        ("https://a.example/alerts/{}", "04418273645091827364"),
        ("https://a.example/feed;{}", "jsessionid=plain"),
        ("https://{}.hooks.example/feed", TOKEN.lower()),
        ("https://a.example/.rss?feed={}&user=me", "9c41e07ab35d"),
        ("https://a.example/rss?authkey={}", "plain"),
        ("https://a.example/rss?x=1&accessKey={}#top", "plain"),
        ("https://a.example/rss?k={}", "walrus77"),
        ("https://a.example/rss?{}", f"{TOKEN}=="),
        ("https://a.example?feed={}", TOKEN),
        ("https://a.example/rss#{}", TOKEN),
        ("https://a.example/full?url={}", "https%3A%2F%2Fb.example%2F%3Ftoken%3Dplain"),
        ("https://www.youtube.com/feeds/videos.xml?user=someone&x={}", TOKEN),
        ("${{SITE}}/u/{}/feed", TOKEN),
    ],
)
def test_a_hash_stands_for_what_could_be_a_secret(form, secret):
    shown = public(form.format(secret))
    assert re.sub(r"\*\*\*[0-9a-f]{8}", "HASH", shown) == form.format("HASH")
    assert public(shown) == shown != public(form.format(secret + "1"))
    assert secrets_in(form.format(secret)) == [secret]


@pytest.mark.parametrize(
    "address",
    [
        "https://a.example/blog/2024/05/strengths-and-weaknesses/feed/",
        "https://a.example/?feed=comments-rss2&author=ann&keywords=tides",
        "https://a.example/news/HarbourLightWeekly.rss",
        "https://a.example/private/feed.xml",
        "https://a.example/%D0%BD%D0%BE%D0%B2%D0%BE%D1%81%D1%82%D0%B8/rss",
        "https://a.example/${FEED_KEY_X9Z}/feed?token=${TOKEN}",
        "https://www.youtube.com/feeds/videos.xml?channel_id=UCx7Kq2Zr9Vw4Jt1Mb6Nf3Hg",
        "https://www.youtube.com/feeds/videos.xml?playlist_id=PLx7Kq2Zr9Vw4Jt1Mb6Nf3Hgx7Kq2Zr9Vw",
        "https://www.blogger.com/feeds/1234567890123456789/posts/default",
        "https://github.com/x7kq2/zr9vw/releases.atom",
        "exports/9c41e07ab35d.xml",
        "command:make-feed",
    ],
)
def test_ordinary_addresses_and_public_ids_stay_readable(address):
    assert public(address) == address


@pytest.mark.parametrize("alphabet", [string.ascii_letters + string.digits, string.digits + "abcdef", string.digits])
def test_random_tokens_are_masked(alphabet):
    rng = random.Random(1)
    tokens = ["".join(rng.choices(alphabet, k=rng.randint(20, 40))) for _ in range(300)]
    assert [token for token in tokens if token in public(f"https://a.example/{token}/rss")] == []


def test_a_message_loses_unknown_tokens_and_whole_secret_addresses():
    hook = f"https://chat.example/team/{TOKEN}"
    said = redact(f"moved to https://me:pw@b.example/u/{TOKEN}/feed, and {hook} failed", [hook])
    assert re.fullmatch(r"moved to https://b.example/u/\*\*\*\w{8}/feed, and \*\*\* failed", said)
