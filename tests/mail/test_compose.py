import re
from email.header import decode_header, make_header
from email.utils import parseaddr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rss2imap.mail.compose import compose
from rss2imap.mail.headers import article_headers, read_back
from rss2imap.mail.layout import article_page
from rss2imap.markup.scan import headline
from rss2imap.model import Article, Item, MailOptions, Media, Origin, Route
from rss2imap.text import one_line
from tests.support.dovecot import parsed

KEY = "0123456789abcdef01234567"
LINK = "https://a.example/posts/1"


def mail_for(name="Journal", options=None, **fields):
    item = Item(**{"link": LINK, "base": LINK, "title": "Title"} | fields)
    article = Article(1, KEY, 0, "f" * 32, 1614849300, 0, "", item)
    route = Route(
        Origin("key", name, "https://a.example/feed", "News/Local"), "Feeds", mail_options=options or MailOptions()
    )
    return parsed(compose(article_headers(article, route), article_page(article, route)))


def test_headers():
    mail = mail_for(author="Desk", guid="urn: é%", link=LINK + "?utm_source=rss")
    unlisted = ("Content-Type", "From", "List-Id", "X-Article-Checksum")
    assert {name: str(value) for name, value in mail.items() if name not in unlisted} == {
        "Date": "Thu, 04 Mar 2021 09:15:00 +0000",
        "Subject": "Title",
        "Message-ID": f"<{KEY}.0@rss2imap.invalid>",
        "Archived-At": f"<{LINK}>",
        "Content-Base": LINK,
        "X-Article-Id": KEY,
        "X-Article-Guid": "urn:%20%C3%A9%25",
        "X-Article-Link": LINK,
        "X-Article-Hash": "f" * 32,
        "X-Article-Feed": "https://a.example/feed",
        "X-Article-Category": "News/Local",
        "MIME-Version": "1.0",
    }
    assert re.fullmatch(r"a-example-\w{8}@rss2imap.invalid", mail["From"].addresses[0].addr_spec)
    assert mail["From"].addresses[0].display_name == "Journal (Desk)"
    assert [part.get_content_type() for part in mail.walk()] == ["multipart/alternative", "text/plain", "text/html"]
    assert LINK in mail.plain
    assert f'href="{LINK}"' in mail.html
    assert read_back(mail.raw, "", ()).guid == "urn: é%"


def test_templates_and_a_feed_cannot_choose_the_address():
    mail = mail_for(
        options=MailOptions(subject="[{feed}] {title}", sender="{author} <news@home.example>"),
        author="A <b@c.example>",
    )
    assert mail.subject == "[Journal] Title"
    assert parseaddr(str(mail["From"])) == ("A <b@c.example>", "news@home.example")


awkward = st.lists(
    st.one_of(
        st.text(st.characters(), max_size=30),
        st.sampled_from(
            ["=?utf-8?q?a=0Ab?=", "\r\nBcc: x@y.example", " ", "x" * 90, "é" * 50, '"\\', "\u2028", "\ud800"]
        ),
        st.sampled_from(
            ["<pre>", "<li>", "</ol>", "<a href=", "<img src='x'>", "<script>", "\n--=_alternative\n", "\n.\n"]
        ),
    ),
    max_size=8,
).map("".join)


@settings(max_examples=400)
@given(title=awkward, author=awkward, name=awkward, body=awkward, path=awkward)
def test_anything_gives_a_valid_mail_whose_subject_reads_back(title, author, name, body, path):
    fields = {"title": one_line(title), "body": body, "link": LINK + one_line(path * 5), "guid": one_line(path * 5)}
    mail = mail_for(one_line(name) or "x", author=one_line(author), **fields)
    lines = mail.raw.split(b"\r\n")
    assert all(re.fullmatch(rb"[\t -~]{0,998}", line) for line in lines)
    assert not any(part.defects for part in mail.walk())
    assert not mail["From"].defects
    assert "Bcc" not in mail
    assert len(mail["From"].addresses) == 1
    assert mail.plain
    assert "<script" not in mail.html
    wanted = headline(Item(**fields))
    assert mail.subject.strip() == wanted
    assert one_line(str(make_header(decode_header(dict(mail.raw_items())["Subject"])))) == wanted


def test_an_untitled_note_takes_its_first_words_but_does_not_repeat_them():
    mail = mail_for(title="", body="<p>We sailed at dawn. " + "And on. " * 30)
    assert mail.subject.startswith("We sailed at dawn.")
    assert mail.subject.endswith("…")
    assert mail.html.count("We sailed") == 1
    assert LINK in mail.html


def test_podcast_pictures_and_comments():
    media = (
        Media("https://a.example/e.mp3", "audio", 52_300_000, 3723),
        Media("https://a.example/harbour.jpg", "image", caption="A <boat>"),
        Media("https://a.example/shown-1-300x200.jpg", "image"),
    )
    mail = mail_for(media=media, body='<img src="/shown-1.jpg">', comments=LINK + "#c")
    assert "▶ Listen[1] · 1:02:03 · 52.3 MB" in mail.plain
    assert "[1] https://a.example/e.mp3" in mail.plain
    assert re.findall(r'src="https://a.example/(.*?)"', mail.html) == ["harbour.jpg", "shown-1.jpg"]
    assert "A &lt;boat&gt;" in mail.html
    assert f"Comments: {LINK}#c" in mail.plain
    assert "<img" not in mail_for(media=media, body='<image src="/a.jpg">', options=MailOptions(images="none")).html


@pytest.mark.parametrize(
    ("title", "direction"),
    [
        pytest.param("BBC: שלום עולם ומלואו", "rtl", id="Hebrew after a Latin word"),
        pytest.param("The word שלום explained", "ltr", id="English around a Hebrew word"),
    ],
)
def test_direction_goes_by_most_of_the_text(title, direction):
    assert f'dir="{direction}"' in mail_for(title=title).html


def test_tags_become_keywords():
    mail = mail_for(tags=("Linux", "R&D, misc", "Köln"))
    assert re.sub(r"\s+,", ",", str(mail["Keywords"])).split(", ") == ["Linux", '"R&D', 'misc"', "Köln"]


def test_a_post_that_is_its_own_title_is_shown_once():
    text = "We have moved the workshop to the old mill, where there is room for a second kiln and a third wheel."
    mail = mail_for(title=text, body=f"<p>{text}</p>")
    assert mail.subject.strip() == text
    assert mail.html.count("second kiln") == 1


def test_a_link_post_names_its_site_and_has_one_comments_link():
    comments = "https://votes.example/9"
    mail = mail_for(link="https://www.b.example/essay", comments=comments, body=f'<a href="{comments}">Comments</a>')
    assert mail.html.count(comments) == 1
    assert "Read on b.example" in mail.html


def test_the_subject_of_a_link_post_is_in_both_parts():
    mail = mail_for(external="https://b.example/essay")
    assert "Linked: b.example" in mail.html
    assert "https://b.example/essay" in mail.plain


def test_a_redirecting_wrapper_comes_off_the_link_but_not_off_the_key():
    wrapped = "https://www.google.com/url?url=https://b.example/1&ct=ga"
    mail = mail_for(link=wrapped)
    assert "google.com" not in mail.html + mail.plain
    assert mail["X-Article-Link"] == wrapped
