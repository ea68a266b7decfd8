"""Lays out a mail of our own. Digests and alerts are set as a front page."""

import html
import time
from collections.abc import Iterator
from itertools import groupby

from rss2imap.mail.layout import Page, link_to, local_time, play_label
from rss2imap.markup import scan
from rss2imap.markup.plain import plain_text, wrap
from rss2imap.markup.sanitize import mended_tree, safe_html
from rss2imap.masking import with_public_addresses
from rss2imap.model import Notification, Picture, Source, StorySummary
from rss2imap.urls import absolute_link, short_host

_CSS = """\
.article .section{margin:2em 0 0;padding:.4em 0;border-top:2px solid;font-size:.8em}
.section{letter-spacing:.06em;text-transform:uppercase}
.entry{overflow:hidden;padding:.8em 0;border-top:1px solid #8884}
.article .headline{margin:0;font-size:1.05em;line-height:1.3}
.article .lead .headline{font-size:1.25em}
.article .headline.long{font-size:1em;font-weight:400;line-height:1.4}
.headline a{color:inherit;text-decoration:none}
.entry p{margin:.3em 0 0;font-size:.9em;line-height:1.45}
.entry .links,.entry .sources{font-size:.82em}
.entry .sources{clear:both;margin:.4em 0 0;padding:0;list-style:none;line-height:1.4}
.sources li{padding:.3em 0}
.entry .links a,.sources a{text-decoration:none}
.source{opacity:.75}
.entry figure{margin:.6em 0 0}
.entry figure img{background:#fff}
.entry .thumbnail{width:88px;height:88px;object-fit:cover;margin:.2em 0 .2em .8em;border-radius:6px}
"""
_LONGEST_HEADLINE = 140  # characters; a longer one is a microblog's whole post, and is not set in bold


def notification_page(notification: Notification) -> Page:
    # An earlier release may have queued a notice with a feed's address unmasked.
    words = with_public_addresses(notification.text) if notification.kind == "notice" else notification.text
    introduction = mended_tree(scan.from_plain(words, links=False), "")
    markup, text = [safe_html(introduction)], [plain_text(introduction)]
    is_one_story = notification.kind == "alert" and len(notification.stories) == 1
    for section, stories in groupby(notification.stories, lambda story: story.section):
        if section:
            markup.append(f'<h2 class="section" dir="auto">{html.escape(section)}</h2>')
            text.append(f"\n{section}\n{'=' * min(len(section), 72)}")
        for story in stories:
            # Under its feed's name, an article need not name the feed again.
            names_source = len(story.sources) > 1 or not (section or notification.is_feed_digest())
            markup.append(_story_html(story, names_source, has_headline=not is_one_story))
            text.append(_story_text(story, names_source, has_headline=not is_one_story))
    is_digest = notification.kind == "digest"
    when = (
        time.strftime("%A, %-d %B %Y", time.localtime(notification.date))
        if is_digest
        else local_time(notification.date)
    )
    return Page(
        title=notification.heading or notification.title,
        link=_checked(notification.stories[0].sources[0].link) if is_one_story else "",
        byline=tuple(filter(None, (when, notification.contents))),
        body="\n".join(filter(None, markup)),
        text="\n\n".join(filter(None, text)).lstrip("\n"),
        style=_CSS if notification.stories else "",
    )


def _story_html(story: StorySummary, names_source: bool, has_headline: bool) -> str:
    first = story.sources[0]
    parts = [f'<div class="entry{" lead" * (len(story.sources) > 1)}" dir="auto">']
    parts += [_thumbnail(each) for each in story.pictures if not each.is_whole]
    if has_headline:
        classes = "headline long" if len(story.headline) > _LONGEST_HEADLINE else "headline"
        parts.append(f'<h3 class="{classes}">{_link(first.link, story.headline)}</h3>')
    parts += [_figure(each, first.link) for each in story.pictures if each.is_whole]
    if story.summary:
        parts.append(f"<p>{html.escape(story.summary)}</p>")
    if len(story.sources) > 1:
        rows = "".join(f"<li>{_source_html(each, story.headline)}</li>" for each in story.sources)
        parts.append(f'<ul class="sources">{rows}</ul>')
    elif details := [_name(first)] * names_source + [_link(*each) for each in _other_links(first)]:
        parts.append(f'<p class="links">{" · ".join(details)}</p>')
    return "".join(parts) + "</div>"


def _source_html(source: Source, headline: str) -> str:
    main = f"{_name(source)} {_link(source.link, source.title)}"
    if source.title == headline:
        main = _link(source.link, source.publisher)
    return " · ".join([main, *(_link(*each) for each in _other_links(source))])


def _story_text(story: StorySummary, names_source: bool, has_headline: bool) -> str:
    first = story.sources[0]
    lines = wrap(story.summary, 70)
    for picture in story.pictures:
        lines += [f"Picture: {picture.url}", *wrap(picture.caption, 70)] if picture.is_whole else []
    for source in story.sources:
        if names_source:
            lines += wrap(source.publisher + ("" if source.title == story.headline else f": {source.title}"), 70)
        indent = "  " * names_source
        if source.link and (source is first or source.link != first.link):
            lines.append(indent + source.link)
        lines += [f"{indent}{label.removeprefix('▶ ')}: {address}" for address, label in _other_links(source)]
    if not has_headline:
        return "\n".join(lines)
    return "* " + "\n  ".join([*wrap(story.headline, 70), *lines])


def _other_links(source: Source) -> Iterator[tuple[str, str]]:
    if source.episode:
        yield source.episode.url, play_label(source.episode)
    if source.external:
        yield source.external, short_host(source.external) or "Linked"
    if source.comments:
        yield source.comments, "Comments"


def _name(source: Source) -> str:
    return f'<b class="source">{html.escape(source.publisher)}</b>'


def _thumbnail(picture: Picture) -> str:
    """The attributes stand in for the style in the clients that drop it."""
    return f'<img src="{html.escape(picture.url)}" class="thumbnail" width="88" align="right" alt="">'


def _figure(picture: Picture, link: str) -> str:
    image = f'<img src="{html.escape(picture.url)}" alt="">'
    caption = f"<figcaption>{html.escape(picture.caption)}</figcaption>" if picture.caption else ""
    return f'<figure><a href="{html.escape(_checked(link) or picture.url)}">{image}</a>{caption}</figure>'


def _link(address: str, label: str) -> str:
    return link_to(_checked(address), label) if _checked(address) else html.escape(label)


def _checked(address: str) -> str:
    """This page is not passed through the sanitiser, so only harmless kinds of address may be linked."""
    return absolute_link(address, "") if ":" in address else ""
