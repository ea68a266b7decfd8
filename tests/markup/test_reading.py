"""What a publisher wrote is what both parts of the mail show."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rss2imap.markup.plain import plain_text
from rss2imap.markup.sanitize import mended_tree, safe_html
from rss2imap.markup.scan import visible_text
from rss2imap.markup.tree import MAX_DEPTH, parse

BASE = "https://a.example/posts/1"
PICTURE = "https://a.example/p.png"


def as_html(markup):
    return safe_html(mended_tree(markup, BASE))


def as_text(markup):
    return plain_text(mended_tree(markup, BASE))


READS_AS = {
    "a double quote in a single-quoted attribute": (
        "<p title='5\" disk'>One</p><p title='3\" disk'>Two</p>",
        "One\n\nTwo",
    ),
    "a self-closed script": ("<p>One</p><script src='x'/><p>Two</p><script>x()</script>", "One\n\nTwo"),
    "a script that is never closed": ("<p>One</p><script src='x'><p>Two</p>", "One\n\nTwo"),
    "a self-closed hidden element": ("<p>One</p><div style='display:none'/><p>Two</p>", "One\n\nTwo"),
    "a comment that is never closed": ("<p>One</p><!-- Two", "One\n\nTwo"),
    "a teaser cut off inside a tag": ('<p>One <a href="https://b.exa', "One"),
    "Word's conditional markup": ("<![if !lists]>One<![endif]> <o:p>two</o:p>", "One two"),
    "leaked CDATA marks": ("<![CDATA[One]]>", "One"),
    "a tag's name in a sentence": ("Put <style> before <body>, always.", "Put <style> before <body>, always."),
    "a type parameter": ("<p>Returns a Vec<T> or an Option<Box<T>>.</p>", "Returns a Vec<T> or an Option<Box<T>>."),
    "an address in angle brackets": ("Ask <me@a.example> today", "Ask <me@a.example> today"),
    "comparisons": ("If a<b and c>d, then 1 < 2 and x<y", "If a<b and c>d, then 1 < 2 and x<y"),
    "HTML that was escaped twice": ("&lt;p&gt;One &lt;b&gt;two&lt;/b&gt;&lt;/p&gt;", "One *two*"),
    "an escaped tag that is meant as text": ("Use &lt;b&gt; sparingly", "Use <b> sparingly"),
    "plain lines": ("Part one\nPart two\n\nThanks", "Part one\nPart two\n\nThanks"),
    "plain lines with a link": ('<a href="#">Part</a> one\nPart two', f"Part[1] one\nPart two\n\n[1] {BASE}"),
    "prose that was wrapped by an editor": (
        "The line that an editor has broken at its margin for no reason at\nall.",
        "The line that an editor has broken at its margin for no reason at all.",
    ),
    "paragraphs of plain text before a block": ("One\n\nTwo<p>Three</p>", "One\n\nTwo\n\nThree"),
    "HTML5 blocks": ("<header>Tickets 8</header><footer>20 seats</footer>", "Tickets 8\n\n20 seats"),
    "cells outside a table": ("<td>8</td><td>20</td>", "8\n\n20"),
    "a power": ("2<sup>10</sup> and e<sup>x+1</sup>", "2^10 and e^(x+1)"),
    "an index": ("H<sub>2</sub>O on the 4<sup>th</sup>", "H_2O on the 4th"),
    "hidden text": ("<p style='DISPLAY: none'>A</p><p hidden>B</p><i class='sr-only'>C</i><p>D</p>", "D"),
    "an article that is hidden whole": ("<div style='display:none'>One</div>", "One"),
    "a fraction": (
        "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msup><mi>b</mi><mn>2</mn></msup></mfrac></math>",
        "(a + 1)/(b^2)",
    ),
    "a root with its source": (
        "<math><semantics><msqrt><mn>16</mn></msqrt><annotation>\\sqrt{16}</annotation></semantics></math>",
        "√16",
    ),
    "a formula that KaTeX has drawn too": ("<math><mi>x</mi></math><span class='katex-html'>x</span>", "x"),
    "a chart": ("<svg><title>Tides</title><rect/><text>High 4 m</text></svg>", "_[Drawing: Tides; High 4 m]_"),
    "a chart's axis": ("<svg><text>0</text><text>10</text><text>metres</text></svg>", "_[Drawing: metres]_"),
    "a picture that the text flowed around": ("<img src='/p.png'>One", f"[Picture][1]\nOne\n\n[1] {PICTURE}"),
    "an icon": ("One<svg aria-hidden='true'><title>Arrow</title></svg>", "One"),
    "a picture in a button": ("<button><img src='/p.png'>Zoom</button>", f"[Picture][1]\n\n[1] {PICTURE}"),
    "a heading that folds": ("<button>How do I get there?</button>", "How do I get there?"),
    "share icons": (
        "One <a href='https://www.facebook.com/sharer.php?u=x'><img src='/f.png'></a>"
        "<a href='https://c.example/1'><img src='/d.png' alt='Add to Digg'></a>",
        "One",
    ),
    "a footnote": ("One<sup><a href='#n'>1</a></sup><p id='n'>Note</p>", "One^1\n\nNote"),
}
LINKS = {
    "magnet": ("magnet:?xt=urn:btih:ab&dn=x", "magnet:?xt=urn:btih:ab&dn=x"),
    "ftp": ("ftp://a.example/f", "ftp://a.example/f"),
    "gemini": ("gemini://a.example/", "gemini://a.example/"),
    "xmpp": ("xmpp:room@a.example?join", "xmpp:room@a.example?join"),
    "tel": ("tel:+1 555 0100", "tel:+1%20555%200100"),
    "a parameter that is named like an entity": ("/?a=1&copy=2&region=3", "https://a.example/?a=1&copy=2&region=3"),
    "a value that only starts like a tracker": ("/?from=feedback", "https://a.example/?from=feedback"),
    "a page that is named like a scheme": ("news", "https://a.example/posts/news"),
    "a tracker": ("/?from=feed", "https://a.example/"),
    "a redirecting wrapper": (
        "https://www.google.com/url?sa=t&url=https%3A%2F%2Fb.example%2F1&x=y",
        "https://b.example/1",
    ),
    "a wrapper around a script": (
        "https://www.google.com/url?url=javascript:x()",
        "https://www.google.com/url?url=javascript:x()",
    ),
    "a place that the body does not have": ("#comments", f"{BASE}#comments"),
}


@pytest.mark.parametrize("case", READS_AS)
def test_the_plain_part(case):
    written, shown = READS_AS[case]
    assert as_text(written) == shown


@pytest.mark.parametrize("case", LINKS)
def test_a_link(case):
    written, meant = LINKS[case]
    (link,) = parse(as_html(f'<a href="{written}">here</a>')).find_all("a")
    assert link.attrs["href"] == meant


@pytest.mark.parametrize("written", ["#fn:1", f"{BASE}/#fn:1"], ids=["a fragment", "the article's own address"])
def test_a_footnote_stays_inside_the_mail(written):
    shown = as_html(f'<a href="{written}">1</a><p id="unused">Text</p><li id="fn:1">Note</li>')
    assert shown == '<a href="#note-1">1</a><p>Text</p><li id="note-1">Note</li>'


@pytest.mark.parametrize(
    "markup",
    [
        pytest.param("<div class=x>" * 5000 + "deep", id="nesting"),
        pytest.param("".join(f"<font size={n}>" for n in range(900)) + "<p>x</p>" * 500 + "deep", id="formatting"),
        pytest.param("<!--" * 50_000 + "deep", id="comments"),
        pytest.param("<a " * 50_000 + "deep", id="tags that never end"),
    ],
)
def test_hostile_markup_gives_a_shallow_tree_with_its_text(markup):
    def depth(element):
        return 1 + max((depth(child) for child in element.select(":scope > *")), default=0)

    assert depth(parse(markup)) <= MAX_DEPTH + 1
    assert "deep" in as_html(markup)


def test_the_text_is_found_behind_a_long_style_sheet():
    assert visible_text(f"<style>{'p{}' * 2000}</style><p>One two</p>") == "One two"


CONTAINERS = (
    "p div span b i em code pre blockquote section article header aside h2 font center label figure figcaption details "
    "summary sup sub u small ul ol li dl dt dd table tr td th caption noscript x-card"
)
ATTRIBUTES = st.sampled_from(["", " class=a", ' title="a > b"', " title='5\" x'", " style='color:red'", " data-x=<"])
NOISE = st.sampled_from(
    [
        *("<br>", "<hr/>", "</p>", "</div>", "<p>", "<li>", "<td>", "<b>", "\n", "\n\n", " < ", " & ", "&nbsp;"),
        *("<img src=a.png alt='7\" x'>", "<script src=x />", "<script>if (a<b) c('</p>')</script>", "<!-- <p> -->"),
        *("<style>p > b {}</style>", "<iframe src=//v.example/1></iframe>", "<svg><path/></svg>", "<a name=x/>"),
    ]
)


def elements(inner):
    def element(tag, attributes, children, is_closed):
        return f"<{tag}{attributes}>{''.join(children)}" + (f"</{tag}>" if is_closed else "")

    tags = st.sampled_from([*CONTAINERS.split(), "a"])
    return st.builds(element, tags, ATTRIBUTES, st.lists(inner, max_size=4), st.sampled_from([True, True, False]))


@settings(max_examples=300)
@given(st.lists(st.recursive(st.just(" WORD ") | NOISE, elements, max_leaves=15), min_size=1, max_size=4).map("".join))
def test_every_visible_word_reaches_both_parts(template):
    numbers = iter(range(template.count("WORD")))
    markup = re.sub("WORD", lambda _: f"word{next(numbers)}", template)
    written = re.findall(r"word\d+", markup)
    assert re.findall(r"word\d+", as_text(markup)) == written
    # A browser moves text that stands between a table's cells in front of the table.
    assert sorted(re.findall(r"word\d+", visible_text(as_html(markup)))) == sorted(written)
