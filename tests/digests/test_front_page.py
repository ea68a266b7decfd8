import email
import email.policy
import random

import pytest

from rss2imap.digests.front_page import Teaser, front_page
from rss2imap.digests.parts import MAX_BYTES, in_parts
from rss2imap.digests.teasers import teaser
from rss2imap.mail.render import render_notification
from rss2imap.markup import tree
from rss2imap.model import Article, Item, MailOptions, Media, Origin, Route
from tests.support.posts import prose

TEXT = prose("opening", 12)


def held(number=1, feed="Journal", story="", images="remote", **fields):
    item = Item(**{"title": f"Headline {number}", "link": f"https://journal.example/{number}"} | fields)
    article = Article(number, f"key{number}", 0, "", number, 0, "", item, story=story or f"key{number}")
    route = Route(Origin(feed, feed, feed), "Feeds/News", mail_options=MailOptions(digest=("07:00",), images=images))
    return Teaser(article.key, number, route, teaser(article, route))


def rendered(notification):
    mail = email.message_from_bytes(render_notification(notification, 0).raw, policy=email.policy.default)
    return mail, tree.parse(mail.get_body("html").get_content()), mail.get_body("plain").get_content()


@pytest.mark.parametrize(
    ("body", "opening", "comments"),
    [
        ('<a href="https://votes.example/1">Comments</a>', "", "https://votes.example/1"),
        ('<p>Article URL: <a href="https://a.example/">https://a.example/</a></p><p>Points: 4</p>', "", ""),
        (
            'submitted by <a href="https://v.example/u">/u/x</a><br><a href="https://a.example/">[link]</a> '
            '<a href="https://v.example/c">[comments]</a>',
            "",
            "https://v.example/c",
        ),
        (f'<h2>Intro</h2><p>{TEXT}. <a href="https://a.example/">Read more</a></p>', f"{TEXT}.", ""),
        ('See this <a href="https://a.example/">link</a> for it.', "See this link for it.", ""),
        (f"<figure><figcaption>A credit</figcaption></figure><p>{TEXT}</p>", TEXT, ""),
    ],
)
def test_an_opening_has_no_dead_labels(body, opening, comments):
    shown = held(body=body).shown
    assert (shown.summary, shown.sources[0].comments) == (opening, comments)


def test_a_comic_is_shown_whole_and_other_pictures_small():
    picture = '<img src="/emoji/smile.png"><img src="/a.png" title="The joke">'
    (comic,) = held(body=picture, base="https://journal.example/").shown.pictures
    assert comic[:3] == ("https://journal.example/a.png", True, "The joke")
    (small,) = held(body=picture + TEXT, base="https://journal.example/").shown.pictures
    assert not small.is_whole
    assert held(feed="A webcomic", body=picture + TEXT, base="https://journal.example/").shown.pictures[0].is_whole
    assert not held(body=picture, base="https://journal.example/", images="none").shown.pictures


@pytest.mark.parametrize("name", ["tides", "emoji_movie", "red_button", "thumb_war"])
def test_a_comic_has_its_picture_whatever_its_name_and_its_hover_text_once(name):
    comic = held(body=f'<img src="https://journal.example/comics/{name}.png" title="The joke">')
    _, page, text = rendered(front_page([comic], [], 0))
    assert [picture.is_whole for picture in comic.shown.pictures] == [True]
    assert page.text.count("The joke") == text.count("The joke") == 1


@pytest.mark.parametrize(
    ("path", "is_whole"), [("gaza-strip-talks", False), ("news/comic-con/", False), ("comic/12/", True)]
)
def test_news_about_a_strip_is_no_comic(path, is_whole):
    shown = held(link=f"https://journal.example/{path}", body=f'<img src="https://a.example/a.png">{TEXT}').shown
    assert shown.pictures[0].is_whole == is_whole


@pytest.mark.parametrize(
    ("body", "opening"),
    [
        ("The bridge opens to walkers after years of repairs.", "The bridge opens to walkers after years of repairs."),
        ("<p>The bridge opens</p><p>It took years of repairs.</p>", "It took years of repairs."),
        ("The bridge opens.", ""),
    ],
)
def test_an_opening_does_not_start_in_the_middle_of_a_sentence(body, opening):
    assert held(title="The bridge opens", body=body).shown.summary == opening


def test_an_entry_that_leads_to_its_discussion_keeps_the_submitted_link():
    body = '<a href="{}">[link]</a> <a href="https://journal.example/1">[comments]</a>'
    assert held(body=body.format("https://a.example/")).shown.sources[0].external == "https://a.example/"
    assert held(body=body.format("https://journal.example/1")).shown.sources[0].external == ""


def test_an_article_without_a_page_leads_to_its_file():
    report = Media("https://journal.example/report.pdf", "file")
    assert held(link="", media=(report,)).shown.sources[0].link == report.url


def test_a_whole_post_is_not_set_in_bold():
    _, page, _ = rendered(front_page([held(1), held(2, title="", body=prose("post", 60))], [], 0))
    assert [each.attr("class") for each in page.find_all("h3")] == ["headline long", "headline"]


def test_shared_stories_come_first_and_once_and_then_each_feed():
    episode = Media("https://radio.example/4.mp3", "audio", seconds=125)
    teasers = [
        held(1, "Votes", story="s", comments="https://votes.example/1", link="https://journal.example/2"),
        held(2, "Journal", story="s", body=TEXT),
        held(3, "Journal"),
        held(4, "Radio", media=(episode,)),
        held(5, "Journal"),
    ]
    mail, page, text = rendered(front_page(teasers, ["Radio", "Journal", "Votes"], 0))
    headings = [each.text for each in page.select("h2, h3")]
    assert headings == ["In several feeds", "Headline 2", "Radio", "Headline 4", "Journal", "Headline 5", "Headline 3"]
    links = {(each.text, each.attrs["href"]) for each in page.find_all("a")}
    assert links >= {(f"Headline {n}", f"https://journal.example/{n}") for n in (2, 3, 4, 5)}
    assert links >= {("Comments", "https://votes.example/1"), ("▶ Listen (2:05)", episode.url)}
    assert all(address in text for _, address in links) and text.count("Journal") == 2
    assert (mail["From"].addresses[0].display_name, mail["Subject"]) == ("News digest", "News: Headline 2, and 4 more")


def test_text_from_feeds_stays_text():
    odd = '"><script>x</script>'
    teasers = [
        held(n, odd + str(n), story="s", title=odd, link="javascript:x", comments=f"https://a.example/{odd}")
        for n in (1, 2)
    ]
    _, page, _ = rendered(
        front_page([*teasers, held(3, odd, media=(Media(f"https://a.example/{odd}", "image"),))], [], 0)
    )
    assert not any(page.find_all("script")) and odd in page.text
    assert all(each.attrs["href"].startswith("https://") for each in page.find_all("a"))


@pytest.mark.parametrize("letters", ["abc ", "新闻报道", "&\"<='", "я🙂 "])
@pytest.mark.parametrize("stories", [1, 40, 10_000])
def test_a_long_digest_is_split_and_has_each_article_once(letters, stories):
    rng = random.Random(f"{letters}{stories}")

    def text(most):
        return "".join(rng.choices(letters, k=rng.randint(1, most)))

    teasers = [
        held(
            n,
            feed=f"{n % 7}{letters * 9}",
            story=str(rng.randrange(stories)),
            title=f"{n} {text(300)}",
            body=f"<img src='https://a.example/{'p' * rng.randrange(200)}'>{text(300).replace('<', '')}",
            link=f"https://a.example/{n}?{'a=b&' * rng.randrange(40)}z",
            comments=f"https://b.example/{n}",
        )
        for n in range(300)
    ]
    parts = in_parts(front_page(teasers, [], 0))
    mails = [render_notification(part, 0) for part in parts]
    assert len(parts) > 1 and max(len(mail.raw) for mail in mails) <= MAX_BYTES
    assert len({mail.message_id for mail in mails}) == len(parts)
    listed = [source.link for part in parts for story in part.stories for source in story.sources]
    assert sorted(listed) == sorted(each.shown.sources[0].link for each in teasers)
