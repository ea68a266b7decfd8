"""Labels, secrets in addresses and limited memory, from the server to the mail."""

import resource
import sys
import threading

import pytest

from tests.support.posts import post, rss, subjects
from tests.support.web import replying

BRIDGE = {"title": "Новый мост открыт", "description": "Мост через реку открыли для пешеходов и велосипедистов."}
PARK = {"title": "Парк закрыт на зиму", "description": "Ворота откроют весной, когда сойдёт снег."}
SCHOOL = {"title": "Школа ждёт учеников", "description": "Ремонт закончили на неделю раньше срока."}


def feed_of(posts, keys):
    def entry(fields):
        number = [BRIDGE, PARK, SCHOOL].index(fields)
        details = {
            "guid": f"g{number}",
            "link": f"https://a.example/{number}",
            "pubDate": f"2020-01-1{number}",
        }
        fields = fields | {name: details[name] for name in keys}
        return "<item>" + "".join(f"<{name}>{value}</{name}>" for name, value in fields.items()) + "</item>"

    return f"<rss><channel><title>News</title>{''.join(map(entry, posts))}</channel></rss>"


def served(text, codec, charset, kind="text/xml"):
    return replying(200, text.encode(codec), **{"Content-Type": f"{kind}; charset={charset}"})


@pytest.mark.parametrize("keys", [("guid", "link", "pubDate"), ("link",), ("pubDate",), ()], ids=str)
@pytest.mark.parametrize("wrong", ["utf-8", "iso-8859-1"])
def test_a_label_that_goes_wrong_leaves_good_mail_alone(gateway, web, keys, wrong):
    url = web.serve("/feed", served(feed_of([PARK, BRIDGE], keys), "cp1251", "windows-1251"))
    gateway.configure(url)
    gateway.poll()
    good = {mail.subject: mail.plain for mail in gateway.mail()}
    assert good.keys() == {BRIDGE["title"], PARK["title"]}

    for posts in ([PARK, BRIDGE], [SCHOOL, PARK, BRIDGE]):
        web.serve("/feed", served(feed_of(posts, keys), "cp1251", wrong))
        gateway.poll()
    [notice] = [mail for mail in gateway.mail() if "wrong encoding" in mail.subject]
    assert '"encoding"' in notice.plain
    assert len(gateway.mail()) == 4
    assert good.items() <= {mail.subject: mail.plain for mail in gateway.mail()}.items()

    gateway.configure({"url": url, "encoding": "windows-1251"})
    gateway.hours += 24
    gateway.poll()
    titles = [mail.subject for mail in gateway.mail()]
    assert [titles.count(each["title"]) for each in (BRIDGE, PARK, SCHOOL)] == [1, 1, 1]


def test_a_wrong_label_leaves_alone_the_mail_that_a_rebuild_found(gateway, web):
    document = feed_of([PARK, BRIDGE], ("guid", "link", "pubDate"))
    gateway.configure(web.serve("/feed", served(document, "cp1251", "windows-1251")))
    gateway.poll()
    gateway.lose_database()
    web.serve("/feed", served(document, "cp1251", "utf-8"))
    gateway("rebuild")
    gateway.poll()
    titles = {mail.subject for mail in gateway.mail() if "wrong encoding" not in mail.subject}
    assert titles == {PARK["title"], BRIDGE["title"]} and len(gateway.mail()) == 3


def test_the_copy_that_add_keeps_has_its_label(gateway, web):
    gateway.configure()
    document = "<rss><channel><item><title>2 € au cœur</title></item></channel></rss>"
    gateway("add", web.serve("/feed", served(document, "iso8859-15", "iso-8859-15")))
    gateway.poll()
    assert "2 € au cœur" in subjects(gateway.mail()) and len(web.seen("/feed")) == 1


def test_pages_are_read_by_their_labels(gateway, web):
    link = web.serve("/post", served("<p id=t>Un billet coûte 7 €.</p>", "iso8859-15", "iso-8859-15", "text/html"))
    page = served(f'<h2><a href="{link}">Le cœur</a></h2>', "iso8859-15", "iso-8859-15", "text/html")
    gateway.configure({"url": web.serve("/", page), "scrape": {"item": "h2"}, "full_text": True, "select": "#t"})
    gateway.poll()
    [mail] = gateway.mail()
    assert mail.subject == "Le cœur" and "coûte 7 €" in mail.plain


def test_a_variable_stays_out_of_relative_links_after_a_redirect(gateway, web, monkeypatch):
    monkeypatch.setenv("KEY", "correct-horse")
    document = b'<rss><item><link>post</link><description>&lt;img src="p.png"></description></item></rss>'
    moved = web.serve("/u/correct-horse/feed", document)
    url = web.serve("/rss", replying(302, Location=moved))
    gateway.configure(url + "?k=${KEY}")
    gateway.poll()
    [mail] = gateway.mail()
    assert "/u/post" in mail.plain and "/u/p.png" in mail.html and "correct-horse" not in mail.html + mail.plain


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce the limit.")
def test_forty_feeds_at_once_fit_into_a_gigabyte_of_address_space(gateway, web):
    all_asked = threading.Barrier(40)

    def waiting(number):
        return lambda request: (all_asked.wait(20), request.reply(200, rss([post(number)])))

    gateway.configure(*(web.serve(f"/{number}", waiting(number), host=1 + number) for number in range(40)))
    run = gateway.spawn("run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)))
    assert "Traceback" not in run.communicate()[0]
    assert len(gateway.mail()) == 40
