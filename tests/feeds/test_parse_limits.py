"""A document past a limit is refused with the cause, and an item with too much of one kind keeps the first of it."""

import io
import json

import pytest

from rss2imap.articles.excerpt import is_excerpt
from rss2imap.errors import Error
from rss2imap.feeds import limits
from rss2imap.feeds.document import parse
from rss2imap.markup.sanitize import mended_tree, safe_html


def read(document):
    return parse(io.BytesIO(document.encode()))


def rss(item="", head="", root=""):
    return f"<rss{root}><channel><title>Journal</title>{head}<item>{item}<title>Last</title></item></channel></rss>"


def numbered(template, count):
    return "".join(template.format(number) for number in range(count))


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (lambda: rss(head="<item>x</item>" * limits.MAX_ITEMS), "too many items: the limit is 25,000"),
        (lambda: json.dumps({"items": [{}] * (limits.MAX_ITEMS + 1)}), "too many items"),
        (lambda: rss("<x/>" * limits.MAX_TAGS), "too many tags"),
        (lambda: rss("&" * (limits.MAX_ENTITIES + 1)), "too many entities"),
        (lambda: rss(head="x" * limits.MAX_HEAD_BYTES), "outside its items"),
        (lambda: rss(root=numbered(' xmlns:n{0}="urn:{0}"', 1000)), "too many attributes"),
        (lambda: '{"items": [], "other": [' + "0," * limits.MAX_JSON_VALUES + "0]}", "too many values"),
        (lambda: '{"items": ' + "[" * 500_000 + "]" * 500_000 + "}", "nested too deeply"),
    ],
)
def test_refusals(document, cause):
    with pytest.raises(Error, match=cause):
        read(document())


@pytest.mark.parametrize(
    "many",
    [
        pytest.param(lambda: numbered("<category>c{}</category>", 3000), id="categories"),
        pytest.param(lambda: f"<tags>{numbered('c{},', 100_000)}</tags>", id="keywords"),
        pytest.param(lambda: "<x" + numbered(' a{}=""', 100_000) + "/><category>c0</category>", id="attributes"),
    ],
)
def test_an_item_keeps_its_first_tags_and_what_follows_them(many):
    [item] = read(rss(many())).items.values()
    assert (item.title, item.tags[0]) == ("Last", "c0")
    assert len(item.tags) <= 100 and not is_excerpt(item)


def test_a_paper_with_thousands_of_authors_is_whole():
    [item] = read(rss(numbered("<author><name>N{}</name></author>", 3000) + "<summary>Text</summary>")).items.values()
    assert item.author.startswith("N0, N1") and item.body == "<p>Text</p>"


def test_each_item_has_its_own_allowance():
    entries = numbered("<item><title>{}</title>" + numbered("<category>c{}</category>", 50) + "</item>", 10)
    assert [len(item.tags) for item in read(rss(head=entries)).items.values()] == [50] * 10 + [0]


def test_a_long_head_still_gives_the_title():
    assert read(rss(head='<li resource="x"/>' * 25_000)).title == "Journal"


@pytest.mark.parametrize("piece", ["&a", "<p>a", "a\n"])
def test_an_item_that_is_dense_with_markup_goes_as_an_excerpt(piece):
    text = piece * (limits.MAX_ITEM_MARKS + 1)
    for document in (rss(f"<summary><![CDATA[{text}]]></summary>"), json.dumps({"items": [{"content_text": text}]})):
        [item] = read(document).items.values()
        assert is_excerpt(item)


def test_a_long_base_is_not_repeated_in_thousands_of_links():
    markup = safe_html(mended_tree(numbered('<a href="{}">x</a>', 4000), "https://a.example/" + "a/" * 3500))
    assert markup.startswith('<a href="https://a.example/0">')
