"""Stand-ins for what a mail cannot show or play: embedded players become links, and drawings become their words."""

import re

from turbohtml import Element

from rss2imap.markup.pictures import picture_source
from rss2imap.markup.tree import attributes, element
from rss2imap.text import one_line
from rss2imap.urls import absolute, direct_link, host_of

_PLAYERS = (
    (r"https?://(?:www\.)?youtube(?:-nocookie)?\.com/(?:embed|v)/([\w-]{11})\b", "https://www.youtube.com/watch?v={}"),
    (r"https?://player\.vimeo\.com/video/(\d+)", "https://vimeo.com/{}"),
)
_WIDGET = re.compile(
    r"facebook\.com/plugins/like|platform\.twitter\.com/widgets/|slashdot-it\.pl|googletagmanager\.com/"
)
_LABELS = {"video": "▶ Watch the video", "audio": "▶ Listen"}


def player_link(player: Element, base: str) -> Element | None:
    """Returns a paragraph with a link to what the element embeds, or None if it names nothing."""
    written = [picture_source(attributes(player)), player.attr("data")]
    written += [source.attr("src") for source in player.find_all("source")]
    source, kind = next(filter(None, (absolute(each, base) for each in written if each)), ""), player.tag
    if not source or _WIDGET.search(source):
        return None
    for pattern, page in _PLAYERS:
        if video := re.match(pattern, source):
            source, kind = page.format(video[1]), "video"
    label = f"{_LABELS.get(kind, 'Embedded content')} ({host_of(source).removeprefix('www.')})"
    return element("p", {}, element("a", {"href": direct_link(source)}, label))


def drawing_text(svg: Element) -> str:
    """Returns "" for an icon, which has no words or is hidden from screen readers."""
    if svg.attr("aria-hidden") == "true":
        return ""
    parts = (each for each in svg.iter_elements() if each.tag in ("title", "desc", "text", "foreignObject"))
    texts = [svg.attr("aria-label") or "", *(" ".join(child.text for child in part) for part in parts)]
    # The bare numbers along a chart's axes say nothing without the chart.
    words = "; ".join(dict.fromkeys(one_line(text) for text in texts if any(map(str.isalpha, text))))
    return f"[Drawing: {words}]" if words else ""
