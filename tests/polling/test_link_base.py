import pytest

from rss2imap.config.settings import Feed
from rss2imap.polling.link_base import link_base

SECRET = "correct-horse"


@pytest.mark.parametrize(
    ("written", "found_at", "base"),
    [
        ("https://a.example/blog/feed?page=1", "https://a.example/blog/feed?page=1", "https://a.example/blog/feed"),
        ("https://a.example/rss?k=${K}", "https://www.a.example:8443/blog/", "https://www.a.example:8443/blog/"),
        ("https://a.example/rss?k=${K}", f"https://a.example/u/{SECRET}/feed", "https://a.example/u/"),
        ("https://a.example/rss?k=${K}", "https://a.example/u/correct%2Dhorse.xml", "https://a.example/u/"),
        ("https://a.example/rss?k=${K}", f"https://{SECRET}.a.example/u/feed", "https://a.example/u/feed"),
        ("https://a.example/${K}/feed", f"https://a.example/{SECRET}/feed", "https://a.example/"),
        (f"https://a.example/rss?token={SECRET}", f"https://a.example/u/{SECRET}/", "https://a.example/u/"),
        ("https://a.example/rss", f"https://a.example/{SECRET}/feed", f"https://a.example/{SECRET}/feed"),
    ],
)
def test_the_base_ends_before_a_secret_of_its_feed(written, found_at, base):
    assert link_base(found_at, Feed(written, "", written.replace("${K}", SECRET)), [SECRET]) == base
