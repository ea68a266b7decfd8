"""Settings that are valid but can hardly be meant get a warning."""

from tests.support.posts import post, rss


def test_ordinary_settings_get_no_warning(gateway):
    feed = {"url": gateway.publish(rss([])), "category": "Savedays", "expire": "1h", "expire_unread": "never"}
    gateway.configure(feed, defaults={"expire": "180d"})
    assert not gateway("check").err


def test_one_of_our_own_folders_is_pointed_out_when_a_feed_is_added_and_checked(gateway, web):
    gateway.configure(defaults={"folder": "Feeds/Saved/{category}"})
    assert "Feeds/Saved/A is one of" in gateway("add", web.serve("/feed", rss([post(1)])), "--category=A").err
    outline = '<outline text="B"><outline xmlUrl="https://a.example/feed"/></outline>'
    (gateway.home / "feeds.opml").write_text(f"<opml><body>{outline}</body></opml>")
    said = gateway("import", gateway.home / "feeds.opml").err
    assert "Feeds/Saved/B is one of" in said and "Saved/A" not in said
    assert gateway("check").err.count("no mail expires there") == 2
