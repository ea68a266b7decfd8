import threading

from tests.support.posts import post, rss
from tests.support.web import replying

PNG = b"\x89PNG\r\n\x1a\n" + bytes(50)
STORY = "The harbour board met on Monday and agreed to dredge the channel before the winter storms arrive. "
PAGE = (
    f"<html><body><nav>Home Shop</nav><article><h1>T</h1><p>{STORY * 4}</p><p>{STORY[::-1]}</p></article></body></html>"
)


def files_of(mail):
    parts = (part for part in mail.walk() if part.get_content_disposition())
    return [(part.get_content_type(), part.get_content()) for part in parts]


def test_pictures_are_embedded_together_and_failures_stay_links(gateway, web):
    together = threading.Barrier(2, timeout=15)

    def picture(request):
        # Neither picture is served until both have been asked for.
        together.wait()
        request.reply(200, PNG)

    good = [web.serve(f"/{number}.png", picture) for number in range(2)]
    bad = [
        web.serve("/missing.png", 404),
        web.serve("/huge.png", PNG + bytes(6 << 20)),
        web.serve("/page.png", replying(200, b"<html>", Content_Type="image/png")),
        web.serve("/private.png", PNG, host=2),
    ]
    body = "".join(f'<img src="{url}">' for url in good + bad)
    gateway.configure({"url": web.serve("/feed", rss([post(1, body=body)])), "images": "embed"})
    gateway("run")
    (mail,) = gateway.mail()
    assert files_of(mail) == [("image/png", PNG)] * 2
    assert not web.seen("/private.png")
    assert all(f"cid:{part['Content-ID'][1:-1]}" in mail.html for part in mail.walk() if part["Content-ID"])
    assert [url in mail.html for url in good + bad] == [False] * 2 + [True] * 4


def test_a_rule_attaches_enclosures_and_sets_a_stylesheet(gateway, web):
    audio = web.serve("/e.mp3", replying(200, b"sound", Content_Type="audio/mpeg"))
    (gateway.home / "own.css").write_text("\ufeffp > b { color: teal }")
    rule = {"match": {"title": "No 1"}, "attach": True, "stylesheet": "own.css"}
    gateway.configure(web.serve("/feed", rss([post(1, audio=audio), post(2, audio=audio)])), rules=[rule])
    gateway("run")
    found = [(files_of(mail), "}\np > b { color: teal }" in mail.html) for mail in gateway.mail()]
    assert found == [([("audio/mpeg", b"sound")], True), ([], False)]


def test_full_text_is_fetched_once_and_falls_back_to_the_teaser(gateway, web):
    links = [
        web.serve("/whole", PAGE.encode()),
        web.serve("/broken", 500),
        web.serve("/private", PAGE.encode(), host=2),
    ]
    for guid in ("a", "b"):
        posts = [post(number, link=link, body="A teaser.", guid=f"{guid}{number}") for number, link in enumerate(links)]
        gateway.configure({"url": web.serve("/feed", rss(posts)), "full_text": True})
        gateway.poll()
    whole, *teasers = gateway.mail()
    assert STORY.strip() in whole.html
    assert "Shop" not in whole.html
    assert ["A teaser." in mail.plain for mail in teasers] == [True, True]
    assert [len(web.seen(path)) for path in ("/whole", "/broken", "/private")] == [1, 1, 0]


def test_full_text_follows_redirects_and_keeps_the_feeds_picture_in_silence(gateway, web):
    moved = web.serve("/2026/story/", PAGE.replace("</article>", '<img src="map.png"></article>').encode())
    links = [web.serve("/short", replying(302, Location=moved)), web.serve("/broken", 500)]
    posts = [post(number, link=link, body='<img src="https://c.example/1.png">') for number, link in enumerate(links)]
    gateway.configure({"url": web.serve("/feed", rss(posts)), "full_text": True})
    assert gateway.spawn("-q", "run").communicate()[0] == ""
    assert [f'src="{moved}map.png"' in mail.html for mail in gateway.mail()] == [True, False]
    assert all("https://c.example/1.png" in mail.html for mail in gateway.mail())


def test_a_correction_fetches_the_page_again_and_never_shows_the_old_one(gateway, web):
    def shown_after(ending, works=True):
        link = web.serve("/story", PAGE.replace("</article>", f"<p>{ending}</p></article>").encode() if works else 500)
        gateway.configure({"url": web.serve("/feed", rss([post(1, link=link, plus=ending)])), "full_text": True})
        gateway.poll()
        gateway.hours += 24
        return [mail.html for mail in gateway.mail()]

    (first,) = shown_after("Three were hurt.")
    assert "Three were hurt" in first
    (second,) = shown_after("Correction: two were hurt.")
    assert (second.count("two were hurt"), "Three were" in second, "dredge" in second) == (1, False, True)
    # Without the page the new mail has far less text, so it may not take the place of the old one.
    (third,) = set(shown_after("Correction: nobody was hurt.", works=False)) - {second}
    assert len(gateway.mail()) == 2
    assert ("nobody was hurt" in third, "two were" in third, "dredge" in third) == (True, False, False)


def test_only_web_pages_give_full_text(gateway, web):
    paper = web.serve("/paper", replying(200, PAGE.encode(), Content_Type="application/pdf"))
    posts = [post(1, link="magnet:?xt=urn:btih:abc"), post(2, link=paper)]
    gateway.configure({"url": web.serve("/feed", rss(posts)), "full_text": True})
    (warning,) = gateway("run").err.splitlines()
    assert "not a web page" in warning
    assert ["dredge" in mail.html for mail in gateway.mail()] == [False, False]


def test_a_rule_selects_and_a_selector_that_matches_nothing_warns(gateway, web):
    page = PAGE.replace("</body>", '<div id="recipe">Two eggs<p class="ad">Buy now</p></div></body>').encode()
    posts = [post(number, link=web.serve(f"/{number}", page), body="Dinner.") for number in (1, 2)]
    feed = {"url": web.serve("/feed", rss(posts)), "full_text": True, "select": "#gone", "remove": ".ad"}
    gateway.configure(feed, rules=[{"match": {"title": "No 1"}, "select": "#recipe"}])
    (warning,) = gateway("run").err.splitlines()
    assert '/2: "select" matches nothing (#gone)' in warning
    selected, extracted = (mail.html for mail in gateway.mail())
    assert ("Two eggs" in selected, "dredge" in selected, "dredge" in extracted) == (True, False, True)
    assert "Buy now" not in selected + extracted


def test_remove_changes_what_is_shown_and_not_which_article_it_is(gateway):
    feed = gateway.publish(rss([post(1, plus='<a class="share" href="https://s.example/">Tell a friend</a>')]))
    gateway.configure({"url": feed, "remove": [".share"]})
    gateway("run")
    gateway.lose_database()
    gateway.configure(feed)
    gateway.poll()
    (mail,) = gateway.mail()
    assert "Tell a friend" not in mail.html + mail.plain


def test_remove_applies_once_to_a_full_text_element_and_to_a_page(gateway, web):
    text = "<p>Buy now</p><p>Two eggs and a pint of milk</p><p>Stir</p>"
    element = post(1, body="Two eggs", xml=f"<full-text><![CDATA[{text}]]></full-text>")
    teaser = post(2, body="Dinner", link=web.serve("/2", f"<main>{text}</main>".encode()))
    options = {"full_text": True, "select": "main", "remove": "p:first-child"}
    gateway.configure({"url": web.serve("/feed", rss([element, teaser]))} | options)
    gateway("run")
    assert [("Buy now" in mail.html, "pint" in mail.html) for mail in gateway.mail()] == [(False, True)] * 2


def test_a_video_feed_shows_thumbnail_and_description(gateway):
    group = (
        '<media:group><media:content url="https://v.example/v/1" type="application/x-shockwave-flash"/>'
        '<media:thumbnail url="https://v.example/1.jpg"/>'
        "<media:description>One\ntwo &lt;3</media:description></media:group>"
    )
    gateway.configure(gateway.publish(rss([post(1, body=None, xml=group)])))
    gateway("run")
    (mail,) = gateway.mail()
    assert 'src="https://v.example/1.jpg"' in mail.html
    assert mail.html.count("One<br>two &lt;3") == 1
    assert "v/1" not in mail.html
