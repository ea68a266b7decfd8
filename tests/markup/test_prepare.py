"""What an HTML5 parser would drop, hide or multiply is read as its publisher meant it."""

import pytest

from rss2imap.markup.sanitize import mended_tree, safe_html
from rss2imap.markup.scan import visible_text
from rss2imap.markup.tree import MAX_DEPTH, parse
from rss2imap.model import Body
from tests.markup.test_reading import BASE, as_html, as_text

FONTS = "".join(f"<font size={number}>" for number in range(900))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("<p><b class=sr-only>One</p><p>Two</p>", "Two"),
        ("Zero <span hidden><div>One</span> Two", "Zero Two"),
        ("<textarea><b>One</b> &amp; two</textarea>", "One & two"),
        ("<xmp><b>One</b></xmp> two", "One two"),
        ("<p>One</p><plaintext><p>Two</p>", "One Two"),
        ("<iframe src=//v.example/1 /><p>One</p>", "Embedded content (v.example) One"),
        ("<template><p>One</p></template>Two", "Two"),
        ("<title/><p>One</p>", "One"),
        ("<p>One</p><frameset cols=2><p>Two</p>", "One Two"),
        ("One<body class=a>Two</body>Three", "One Two Three"),
        ("<form>One<form>Two</form></form>", "One Two"),
        ("<div><select><option>One</div>Two</select>", "Two"),
        ("<script><!--<script></script><p>One</p>", "One"),
        ("<p>One</p><svg><g><section>Two</section>", "One Two"),
        ('<p>One <a href="x>two</a> three</p>', 'One <a href="x>two three'),
        ("One<!-->two<!-- no --> three", "Onetwo three"),
        ("/?a=1&copy=2", "/?a=1&copy=2"),
    ],
)
def test_no_text_is_swallowed(written, expected):
    assert visible_text(as_html(written)) == expected


@pytest.mark.parametrize("stray", ["</form>", "<td>"])
def test_a_stray_tag_does_not_take_the_words_out_of_a_link(stray):
    assert "Two" in parse(as_html(f'<p>One <a href="/2">{stray}Two</a></p>')).select("a")[-1].text


def test_a_reference_cannot_bring_in_a_control_character():
    assert as_text("a&#27;[2J&#x1B;b&#0000007 c&#127;&#233;&#x20ac;") == "a[2Jb cé€"


@pytest.mark.parametrize(
    "markup",
    [
        pytest.param(f"<p>{FONTS}</p>" + "<p>x</p>" * 2000, id="paragraphs"),
        pytest.param(f"<ul><li>{FONTS}" + "<li>x" * 2000, id="list items"),
        pytest.param(f"<table>{FONTS}" + "<tr>x" * 2000 + "</table>", id="rows"),
        pytest.param("<li>" + FONTS.replace(">", "><table></font></table>") + "<li>x" * 2000, id="ignored end tags"),
        pytest.param(f'<li><a href="/{"a" * 5000}">' + "<li>x" * 2000, id="a long address"),
    ],
)
def test_unclosed_formatting_is_not_copied_without_end(markup):
    root = parse(markup)
    assert len(root.html) < 10 * len(markup)
    assert root.text.count("x") == 2000


@pytest.mark.parametrize("depth", [MAX_DEPTH + 50, 2000])
def test_what_lies_too_deep_keeps_its_order_and_its_links(depth):
    markup = "<div>" * depth + '<p>One <a href="/2">two</a> three</p>four' + "</div>" * depth + "five"
    assert visible_text(markup) == "One two three four five"
    assert '<a href="https://a.example/2">two</a>' in as_html(markup)


@pytest.mark.parametrize("selector", ["p:first-child", "body > .ad", "form, .ad"])
def test_remove_leaves_the_shared_tree_as_it_was(selector):
    body = Body('<p class="ad">One</p><p>Two</p>')
    assert safe_html(mended_tree(body, BASE, remove=[selector])) == "<p>Two</p>"
    assert safe_html(mended_tree(body, BASE)) == "<p>One</p><p>Two</p>"
