"""Which element each field of an item comes from. Every RSS case is read both well-formed and ill-formed."""

import io
import json

import pytest

from rss2imap.feeds.document import parse

NAMESPACES = (
    'xmlns:m="http://search.yahoo.com/mrss/" xmlns:d="http://purl.org/dc/elements/1.1/" '
    'xmlns:pod="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:ya="http://news.yandex.ru"'
)
SITE = "https://a.example/"
MAGNET = "magnet:?xt=urn:btih:abc"


def only_item(document):
    (item,) = parse(io.BytesIO(document.encode()), SITE).items.values()
    return item


def atom_entry(xml):
    head = "<author><name>Planet</name></author>"
    return only_item(f'<feed xmlns="http://www.w3.org/2005/Atom">{head}<entry>{xml}</entry></feed>')


@pytest.fixture(params=["", "<category>R & D</category>"], ids=["well-formed", "ill-formed"])
def rss_item(request):
    head = '<pod:image href="/show.jpg"/>'
    return lambda xml: only_item(f"<rss {NAMESPACES}><channel>{head}<item>{request.param}{xml}</item></channel></rss>")


def picture(name, attributes="", inside=""):
    return f'<m:content url="/{name}" {attributes}>{inside}</m:content>'


def group(*pictures):
    return f"<m:group>{''.join(pictures)}</m:group>"


@pytest.mark.parametrize(
    ("xml", "title"),
    [
        pytest.param("<title><![CDATA[On <media:title>]]></title>", "On <media:title>", id="tag in CDATA"),
        pytest.param("<title><![CDATA[The 90&#39s]]></title>", "The 90's", id="number without a semicolon"),
        pytest.param("<title><![CDATA[Salt &amp pepper]]></title>", "Salt & pepper", id="name without a semicolon"),
        pytest.param("<title><![CDATA[It&amp;#8217;s]]></title>", "It’s", id="escaped once too often"),
        pytest.param("<title><![CDATA[R&D, ?a&lt=1&quota=2]]></title>", "R&D, ?a&lt=1&quota=2", id="no entities"),
        pytest.param("<m:title>Dusk</m:title><description>x</description>", "Dusk", id="media title"),
        pytest.param(picture("a.jpg", inside="<m:title>Dusk</m:title>"), "Dusk", id="nothing but a picture"),
        pytest.param(
            picture("a.jpg", inside="<m:title>IMG_1</m:title>") + "<description>x</description>",
            "",
            id="picture's name",
        ),
        pytest.param("<image><title>Logo</title></image><description>x</description>", "", id="image's title"),
        pytest.param("<title>Own</title><image><title>Logo</title></image>", "Own", id="own title first"),
    ],
)
def test_titles(rss_item, xml, title):
    assert rss_item(xml).title == title


@pytest.mark.parametrize(
    ("xml", "body"),
    [
        pytest.param(
            "<description>Own</description><m:description>A long caption</m:description>", "Own", id="caption"
        ),
        pytest.param(
            "<image><description>A long caption</description></image><description>Own</description>", "Own", id="image"
        ),
        pytest.param(
            "<description>Own</description><venue><description>A large hall</description></venue>", "Own", id="other"
        ),
        pytest.param("<event><description>Only</description></event>", "<p>Only</p>", id="only a nested description"),
        pytest.param("<pod:summary>A &amp; B</pod:summary>", "<p>A &amp; B</p>", id="iTunes summary"),
        pytest.param(
            "<pod:summary><![CDATA[It&#8217;s Q&amp;A]]></pod:summary>", "<p>It’s Q&amp;A</p>", id="entities, no tags"
        ),
        pytest.param("<description>a\n\nb</description>", "a\n\nb", id="labelled HTML is unchanged"),
        pytest.param(
            "<description><![CDATA[<d:date>&#1;</d:date>]]></description>",
            "<d:date>&#1;</d:date>",
            id="CDATA is unchanged",
        ),
    ],
)
def test_bodies(rss_item, xml, body):
    assert rss_item(f"<title>x</title>{xml}").body == body


@pytest.mark.parametrize(
    ("body", "xml", "full_text"),
    [
        pytest.param(
            "All…", "<ya:full-text>All &lt;b&gt;of&lt;/b&gt; it</ya:full-text>", "All <b>of</b> it", id="teaser"
        ),
        pytest.param("Lead", "<full-text>The story</full-text>", "<div>Lead</div><p>The story</p>", id="standfirst"),
        pytest.param("All of it", "<full-text>-</full-text>", "", id="shorter than the body"),
    ],
)
def test_full_text_elements(rss_item, body, xml, full_text):
    item = rss_item(f"<description>{body}</description>{xml}")
    assert (item.body, item.full_text) == (body, full_text)


@pytest.mark.parametrize(
    ("text", "is_html"),
    [
        pytest.param("<p>One</p>", True, id="paragraph"),
        pytest.param("One<br>two<br>three", True, id="line breaks"),
        pytest.param('See <a href="https://b.example/">this</a>', True, id="link"),
        pytest.param("Use <br> or <br/> after </p> tags", False, id="about tags"),
        pytest.param("<b> starts bold, and </b> ends it", False, id="starts with a mention"),
    ],
)
def test_text_that_is_labelled_plain(text, is_html):
    assert (atom_entry(f"<content><![CDATA[{text}]]></content>").body == text) is is_html


def test_xhtml_may_use_the_names_of_atoms_elements():
    xhtml = "<details><summary>More</summary>Hidden</details><p>After</p>"
    entry = atom_entry(f'<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{xhtml}</div></content>')
    assert entry.body == xhtml


def test_declared_entities_and_end_tags_mean_nothing_in_cdata():
    item = "<item><title>&e;</title><description><![CDATA[&e; </channel> end]]></description>"
    found = only_item(f'<!DOCTYPE rss [<!ENTITY e "E">]><rss><channel>{item}</channel></rss>')
    assert (found.title, found.body) == ("E", "&e; </channel> end")


@pytest.mark.parametrize(
    ("xml", "link"),
    [
        pytest.param(f"<link>{MAGNET}</link>", MAGNET, id="magnet"),
        pytest.param("<link>gemini://a.example/1</link>", "gemini://a.example/1", id="gemini"),
        pytest.param("<link>ftp://a.example/1</link><link>/1</link>", SITE + "1", id="web address first"),
        pytest.param('<link uri="at://x/1">/1</link>', SITE + "1", id="text beats an attribute"),
        pytest.param('<link url="/1"/>', SITE + "1", id="only an attribute"),
        pytest.param("<link>/1</link><image><link>/home</link></image>", SITE + "1", id="image's link"),
    ],
)
def test_links(rss_item, xml, link):
    item = rss_item(f"<title>x</title>{xml}")
    assert item.link == link
    assert item.base.startswith(SITE)


@pytest.mark.parametrize(
    ("xml", "author"),
    [
        pytest.param("<d:creator>@kim@town.example</d:creator>", "@kim@town.example", id="handle"),
        pytest.param("<author>Kim (@kim@town.example)</author>", "Kim (@kim@town.example)", id="name and handle"),
        pytest.param("<author>@a@b.example</author><author>Lee</author>", "@a@b.example, Lee", id="one of two"),
        pytest.param("<d:creator>Kim</d:creator><pod:author>Show</pod:author>", "Kim", id="creator over iTunes"),
    ],
)
def test_authors(rss_item, xml, author):
    assert rss_item(f"<title>x</title>{xml}").author == author


def test_the_author_of_a_source_comes_between_the_entrys_and_the_feeds():
    source = "<title>x</title><source><title>Blog</title><author><name>Kim</name></author></source>"
    assert atom_entry(source).author == "Kim"
    assert atom_entry(source + "<author><name>Lee</name></author>").author == "Lee"


@pytest.mark.parametrize(
    ("xml", "names"),
    [
        pytest.param('<pod:image href="/ep.jpg"/>', ["ep.jpg"], id="episode art"),
        pytest.param('<pod:image href="/show.jpg"/>', [], id="the show's art"),
        pytest.param('<pod:image href="/ep.jpg"/>' + picture("a.jpg"), ["a.jpg"], id="art and a picture"),
        pytest.param("<image><url>/a.jpg</url></image>", ["a.jpg"], id="image"),
        pytest.param("<m:thumbnail>/a.jpg</m:thumbnail>", ["a.jpg"], id="address as text"),
        pytest.param(
            group(picture("square.jpg", 'width="200" height="200"'), picture("wide.jpg", 'width="900" height="500"')),
            ["wide.jpg"],
            id="crops",
        ),
        pytest.param(group(picture("s.jpg"), picture("l.jpg", 'isDefault="true"')), ["l.jpg"], id="crops of no size"),
        pytest.param(
            group(picture("a.jpg"), picture("a.png")) + group(picture("b.jpg")), ["a.jpg", "b.jpg"], id="groups"
        ),
        pytest.param(group(picture("p1.jpg"), picture("p2.jpg")), ["p1.jpg", "p2.jpg"], id="gallery in a group"),
        pytest.param(picture("a.jpg") + picture("b.jpg"), ["a.jpg", "b.jpg"], id="gallery"),
        pytest.param('<m:thumbnail url="/a.jpg" width="48" height="48"/>', [], id="tiny thumbnail"),
        pytest.param(picture("avatars/7.png") + '<m:thumbnail url="/a.jpg"/>', ["a.jpg"], id="avatar"),
        pytest.param(f'<enclosure url="{MAGNET}"/>', [MAGNET], id="magnet enclosure"),
        pytest.param('<enclosure url="javascript:x()"/>', [], id="script as an enclosure"),
    ],
)
def test_media(rss_item, xml, names):
    assert [media.url.removeprefix(SITE) for media in rss_item(f"<title>x</title>{xml}").media] == names


def test_each_picture_keeps_its_own_caption(rss_item):
    pictures = (picture(f"{name}.jpg", inside=f"<m:description>{name}</m:description>") for name in ("Hill", "Lake"))
    item = rss_item("<description>Text</description>" + group(*pictures))
    assert [media.caption for media in item.media] == ["Hill", "Lake"]


def test_a_json_link_post_keeps_both_addresses():
    item = only_item(json.dumps({"items": [{"id": "1", "url": "/1", "external_url": "https://b.example/"}]}))
    assert (item.link, item.external) == (SITE + "1", "https://b.example/")


@pytest.mark.parametrize(
    ("small", "large", "same"),
    [
        ("IMG_2024_02.jpg", "IMG_2024_01.jpg", False),
        ("harbour-at-dawn.jpg", "harbour-at-dusk.jpg", False),
        ("harbour.mp4", "harbour.jpg", False),
        ("harbour.jpg?w=600", "harbour.jpg?w=800", True),
        ("harbour-600x400.jpg", "harbour.jpg", True),
        ("harbour_w600.jpg", "harbour_w800.jpg", True),
        ("harbour-small.jpg", "harbour-large.jpg", True),
    ],
)
def test_ungrouped_files_are_one_only_if_their_names_differ_in_nothing_but_size(rss_item, small, large, same):
    item = rss_item("<title>x</title>" + picture(small, 'width="600"') + picture(large, 'width="800"'))
    assert [media.url for media in item.media] == [SITE + name for name in ([large] if same else [small, large])]
