"""Encodings, compression and wrappers."""

import gzip
import html
import io
import json

import pytest

from rss2imap.config.encodings import known_encoding
from rss2imap.errors import Error
from rss2imap.feeds import unwrap
from rss2imap.feeds.document import parse
from tests.support.posts import post, rss

FEED = rss([{"title": "Café"}])
BARE = FEED[FEED.index(b"<rss") :].decode()
JSON_FEED = json.dumps({"items": [{"id": 1, "title": "Café"}]}, ensure_ascii=False)


def titles(data, url="https://a.example/feed", **labels):
    return [item.title for item in parse(io.BytesIO(data), url, **labels).items.values()]


def labelled(title, codec, declared):
    return rss([{"title": title}]).decode().replace("utf-8", declared).encode(codec)


@pytest.mark.parametrize(
    ("title", "codec", "declared"),
    [
        pytest.param("①髙橋さんの新しい図書館がひらきました", "cp932", "Shift_JIS", id="cp932 as Shift_JIS"),
        pytest.param("똠방각하 도서관이 오늘 문을 열었습니다", "cp949", "EUC-KR", id="cp949 as EUC-KR"),
        pytest.param("镕基先生今天参观了新的图书馆", "gbk", "gb2312", id="GBK as gb2312"),
        pytest.param("ห้องสมุดแห่งใหม่เปิดให้บริการแล้ววันนี้", "cp874", "TIS-620", id="Thai"),
        pytest.param("“Une entrée à côté” pour 5 €", "cp1252", "ISO-8859-1", id="cp1252 as Latin-1"),
        pytest.param("Déjà l’été", "utf-8", "ISO-8859-1", id="UTF-8 as Latin-1"),
        pytest.param("Fares rise to £3", "latin-1", "ISO-8859-1", id="a pound sign"),
        pytest.param("2 € au cœur", "iso8859-15", "ISO-8859-15", id="a euro sign"),
        pytest.param("Első műsor", "iso8859-2", "ISO-8859-2", id="Hungarian"),
        pytest.param("Библиотека снова открыта", "koi8-r", "no-such-label", id="unknown label"),
        pytest.param("Привет", "utf-16", "utf-16", id="UTF-16"),
        pytest.param("Привет", "utf-8", "utf-16", id="UTF-8 as UTF-16"),
    ],
)
def test_encodings(title, codec, declared):
    document = parse(io.BytesIO(labelled(title, codec, declared)))
    assert ([item.title for item in document.items.values()], document.misfit) == ([title], "")


def test_a_declaration_counts_after_a_blank_line():
    assert titles(b"\r\n\n " + labelled("£3", "latin-1", "ISO-8859-1")) == ["£3"]


def test_the_server_overrules_the_declaration_and_the_option_overrules_both():
    data = labelled("2 €", "iso8859-15", "utf-8")
    assert titles(data, content_type="text/xml; charset=ISO-8859-15") == ["2 €"]
    assert titles(data, content_type="text/xml; charset=koi8-r", encoding="iso8859-15") == ["2 €"]


@pytest.mark.parametrize("charset", ["utf-8", "ISO-8859-1"])
def test_a_server_that_is_plainly_wrong_is_noticed(charset):
    data = labelled("Библиотека открыта", "cp1251", "windows-1251")
    assert parse(io.BytesIO(data), content_type=f"text/xml; charset={charset}").misfit


@pytest.mark.parametrize("data", [FEED, b"\n" + FEED, BARE.encode(), JSON_FEED.encode()])
def test_a_bad_byte_costs_one_character(data):
    document = parse(io.BytesIO(data.replace(b"Caf", b"\x92Caf")))
    assert ([item.title for item in document.items.values()], document.misfit) == (["\ufffdCafé"], "")


@pytest.mark.parametrize(
    ("title", "codec", "declared", "misfit"),
    [
        ("Die Bücherei öffnet früher", "latin-1", "utf-8", "utf-8"),
        ("Библиотека снова открыта", "cp1251", "utf-8", "utf-8"),
        ("Библиотека снова открыта", "cp1251", "ISO-8859-1", "cp1252"),
        ("Библиотека снова открыта", "utf-8", "koi8-r", "koi8-r"),
        ("镕基先生今天参观了新的图书馆", "utf-8", "gb2312", "gbk"),
        ("镕基先生今天参观了新的图书馆", "gbk", "ISO-8859-1", "cp1252"),
        ("Written so: \ufffd\ufffd\ufffd\ufffd", "utf-8", "utf-8", ""),
        ("Þýðing á íslensku ·····", "latin-1", "ISO-8859-1", ""),
    ],
)
def test_bytes_that_do_not_fit_their_label_are_noticed(title, codec, declared, misfit):
    assert parse(io.BytesIO(labelled(title, codec, declared))).misfit == misfit


def test_the_encoding_option_takes_the_names_that_browsers_know():
    assert known_encoding("Windows-1251") == known_encoding("cp1251") == "cp1251"
    for name in ("cyrilic", "base64", "utf-32", "iso-2022-kr", ""):
        with pytest.raises(ValueError, match="such as utf-8"):
            known_encoding(name)


@pytest.mark.parametrize("codec", ["latin-1", "utf-16", "utf-8-sig"])
def test_json_feed_in_other_encodings(codec):
    assert titles(JSON_FEED.encode(codec)) == ["Café"]


def test_the_country_of_the_address_settles_a_close_call():
    data = BARE.replace("Café", "Első műsor").encode("iso8859-2")
    assert titles(data, "https://radio.example.hu/feed") == ["Első műsor"]


def test_utf8_that_is_cut_off_inside_a_character_stays_utf8():
    whole = rss([{"title": "Café"}, {"title": "Thé"}])
    assert titles(whole[: whole.rindex("é".encode()) + 1]) == ["Café"]


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(gzip.compress(FEED), id="gzip"),
        pytest.param(gzip.compress(gzip.compress(FEED)), id="gzip twice"),
        pytest.param(gzip.compress(FEED[:90]) + gzip.compress(FEED[90:]), id="gzip in two parts"),
        pytest.param(gzip.compress(FEED) + b"\n", id="line end after gzip"),
        pytest.param(gzip.compress(JSON_FEED.encode()), id="gzipped JSON"),
        pytest.param(f"<html><body>{BARE}</body></html>".encode(), id="in a bare page"),
        pytest.param(f"<!DOCTYPE html><html><h1>News</h1><div>{BARE}</div></html>".encode(), id="in a template"),
        pytest.param(
            f"<html><title>x</title><pre>{html.escape(FEED.decode())}</pre>".encode(), id="as a browser shows it"
        ),
        pytest.param(f"<html><body><pre>{JSON_FEED}</pre></body></html>".encode(), id="JSON as a browser shows it"),
    ],
)
def test_wrapped_feeds(data):
    assert titles(data) == ["Café"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(f"<html><p>Like so:<pre>{BARE}</pre>".encode(), "a web page", id="example in an article"),
        pytest.param(f"<html><p>So:<pre>{html.escape(BARE)}</pre>".encode(), "a web page", id="escaped example"),
        pytest.param(f"<html><script>x = `{BARE}`</script>".encode(), "a web page", id="feed in a script"),
        pytest.param(gzip.compress(FEED)[:10] + b"\xff" * 50, "damaged", id="damaged gzip"),
        pytest.param(gzip.compress(b" " * (2 << 20)), "too large", id="gzip that grows too far"),
    ],
)
def test_refusals(data, cause, monkeypatch):
    monkeypatch.setattr(unwrap, "MAX_BYTES", 1 << 20)
    with pytest.raises(Error, match=cause):
        titles(data)


def test_a_gzip_file_that_is_cut_off_gives_its_whole_items():
    packed = gzip.compress(rss([post(number) for number in range(40)]))
    document = parse(io.BytesIO(packed[: len(packed) // 2]))
    assert document.cut_off
    assert document.items
