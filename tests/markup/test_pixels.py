"""A picture that nobody is meant to see is a tracker. One that only waits for a script is not."""

import pytest

from rss2imap.markup.sanitize import mended_tree

PIXEL = '<img src="https://t.example/open.png">'


def pictures(markup):
    return [each.attrs["src"] for each in mended_tree(markup, "https://a.example/").find_all("img")]


@pytest.mark.parametrize(
    "attributes",
    [
        "hidden",
        'class="sr-only"',
        'width=" 1 " height="1PX"',
        'width="1" height="auto"',
        'width="0" height="100"',
        'style="width:0;height:0"',
        'style="WIDTH: 0.0em !important"',
        'style="width:1pt;height:1pt"',
        'style="max-height:0"',
        'width="600" height="400" style="max-width:0;max-height:0"',
        'style="opacity:0"',
        'style="opacity: .01"',
        'style="filter:opacity(0%)"',
        'style="display:\t/* x */none"',
        'style="visibility:collapse"',
        'style="position:absolute;left:-9999px"',
        'style="transform:scale(0)"',
        'style="position:absolute;clip:rect(0 0 0 0)"',
    ],
)
@pytest.mark.parametrize("source", ["src", "data-src", "srcset", 'class="lazy" src="data:," data-lazy-src'])
def test_an_invisible_picture_goes(source, attributes):
    assert pictures(f'<p>Text<img {attributes} {source}="https://t.example/open.png"></p>') == []


@pytest.mark.parametrize("text", ["", "<p>Text</p>"])
@pytest.mark.parametrize(
    "box",
    [
        "hidden",
        'style="display:none"',
        'style="opacity:0"',
        'style="width:0;height:0"',
        'style="max-height:0;overflow:hidden;padding:0"',
        'style="position:absolute;top:-1000px"',
    ],
)
def test_a_pixel_in_an_invisible_box_goes(box, text):
    assert pictures(f"{text}<div {box}><span>{PIXEL}</span></div>") == []
    assert pictures(f'{text}<div {box}>Preview <img src="https://t.example/open?id=1"></div>') == []


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="p.png" style="border-width:0;min-width:0;line-height:0;opacity:0.8;margin-left:-20px">',
        '<img src="p.png" width="0" height="0" style="width:100%;height:auto">',
        '<img src="p.png" style="width:0;height:0;min-width:100%;max-width:100%;min-height:100%;max-height:100%">',
        '<img src="p.png" width="640" height="0" alt="The harbour">',
        '<img src="p.png" width="640" height="480" style="opacity:0">',
        '<img src="p.jpg" style="opacity:0;transition:opacity 1s">',
        '<img src="wait.gif" data-src="p.jpg" width="1" height="1">',
        '<img src="wait.gif" data-src="p.png" alt="The harbour" style="display:none">',
        '<div style="height:0;padding-bottom:56%;overflow:hidden"><img src="p.png"></div>',
        '<div style="opacity:0;transform:translateY(20px)"><img src="p.jpg"></div>',
        '<div style="opacity:0"><p>It fades in.</p><img src="p.png"></div>',
        '<div hidden><p>The whole article waits for a script.</p><img src="p.png"></div>',
    ],
)
def test_a_real_picture_stays(markup):
    assert [source.rpartition(".")[0] for source in pictures(markup)] == ["https://a.example/p"]
