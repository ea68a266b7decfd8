"""Chooses the enclosures, recordings and pictures of an RSS or Atom item."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rss2imap.feeds import fields
from rss2imap.feeds.xmlparser import MediaElement, links_of, value_of
from rss2imap.markup.scan import visible_text
from rss2imap.model import Media
from rss2imap.urls import absolute

_FLASH_PLAYER = "application/x-shockwave-flash"
_ICON_SIZE = 96  # A picture of at most this many pixels each way is an icon or an avatar.
_SIZE_WORD = re.compile(
    r"\d+x\d+|[23]x|scaled|thumb(?:nail)?|small|medium|large|full|original|low|high|[sh]d|x?[sml]", re.I
)


def media_in(entry: Any, base: str, body: str, show_art: str) -> Iterator[Media]:
    """`show_art` is the picture of the whole podcast, which many feeds repeat in every episode."""
    enclosures = list(_enclosures(entry, base))
    yield from enclosures
    if "media_elements" not in entry and "itunes_art" not in entry:
        return
    offered = {media.kind for media in enclosures}
    elements = [each for each in entry.get("media_elements", ()) if each.url]
    contents = [each for each in elements if each.name == "media:content"]
    contents = [each for each in contents if each.attributes.get("type") != _FLASH_PLAYER]
    found = {each: _media(each, base) for each in contents}
    if len({media.kind for media in found.values()}) == 1:
        contents = _largest_size_only(contents)
    pictures = _one_of_each_group([each for each in contents if found[each].kind == "image" and not _is_icon(each)])
    if not pictures:
        thumbnails = [each for each in elements if each.name == "media:thumbnail" and not _is_icon(each)]
        pictures = _largest_size_only(_one_of_each_group(thumbnails))[:1]
    if not pictures and "image" not in offered and "<img" not in body:
        pictures = [each for each in elements if each.name == "image" and not _is_icon(each)][:1]
    shared_caption = value_of(entry, "media_description") or value_of(entry, "inner_media_description")

    has_captions = any(each.description or shared_caption for each in pictures)
    text = visible_text(body) if has_captions else ""
    shown = set(pictures)
    for each in dict.fromkeys([*contents, *pictures]):
        if each in shown:
            caption = each.description or (shared_caption if len(pictures) == 1 else "")
            picture = found.get(each) or Media(absolute(each.url, base), "image")
            yield picture._replace(caption=_caption(caption, text))
        elif found[each].url and found[each].kind not in (*offered, "image"):
            offered.add(found[each].kind)  # More files of one kind are the same recording in other formats.
            yield found[each]
    art = value_of(entry, "itunes_art")
    if art and art != show_art and not pictures and "image" not in offered:
        yield Media(absolute(art, base), "image")


def recording_descriptions(entry: Any) -> list[str]:
    """A picture's description is shown as its caption, but a recording has none."""
    described = (each for each in entry.get("media_elements", ()) if each.description)
    return [each.description for each in described if _media(each, "").kind in ("audio", "video")]


def _enclosures(entry: Any, base: str) -> Iterator[Media]:
    for link in links_of(entry, "enclosure"):
        duration = fields.seconds_of(entry.get("itunes_duration", ""))
        media = fields.media_of(value_of(link, "href"), base, value_of(link, "type"))
        playable = media.kind in ("audio", "video")
        yield media._replace(
            size=fields.whole_number(value_of(link, "length")), seconds=duration if playable else 0, enclosed=True
        )


def _media(element: MediaElement, base: str) -> Media:
    attribute = element.attributes.get
    return fields.media_of(element.url, base, attribute("medium", ""), attribute("type", ""))._replace(
        size=fields.whole_number(attribute("filesize")), seconds=fields.seconds_of(attribute("duration", ""))
    )


def _caption(description: str, text: str) -> str:
    caption = fields.title_text(description, is_html=True) if description else ""
    return "" if caption and caption[:50] in text else caption


def _size(element: MediaElement) -> tuple[int, int]:
    return fields.whole_number(element.attributes.get("width")), fields.whole_number(element.attributes.get("height"))


def _file_name(element: MediaElement) -> str:
    return element.url.partition("?")[0].rpartition("/")[2]


def _name_without_size(element: MediaElement) -> tuple[str, ...]:
    """A plain number counts as a size only if it is the element's own, since most are serial numbers."""
    name = _file_name(element)
    own_sizes = {str(side) for side in _size(element) if side}
    words = re.split(r"[-_.@]", name.rpartition(".")[0] or name)
    return tuple(word for word in words if not _SIZE_WORD.fullmatch(word) and word.strip("whpx") not in own_sizes)


def _is_icon(element: MediaElement) -> bool:
    in_percent = "%" in element.attributes.get("width", "")
    return (0 < max(_size(element)) <= _ICON_SIZE and not in_percent) or fields.is_avatar(element.url)


def _one_of_each_group(pictures: Sequence[MediaElement]) -> list[MediaElement]:
    """A media:group holds crops and sizes of one picture, of which the largest or else the default is kept."""
    groups = defaultdict(list)
    for picture in pictures:
        groups[picture.group].append(picture)
    kept = set(groups.pop(0, ()))
    for group in groups.values():
        best = max(group, key=lambda each: (_size(each), each.attributes.get("isdefault") == "true"))
        kept.update(group if _is_gallery(group) else [best])
    return [picture for picture in pictures if picture in kept]


def _is_gallery(group: Sequence[MediaElement]) -> bool:
    """Some feeds group different pictures. These have their own captions, or one size, or numbered names."""
    if len({each.description for each in group if each.description}) > 1:
        return True
    sizes = {_size(each) for each in group}
    stems = {_file_name(each).rpartition(".")[0] or each.url for each in group}
    if len(sizes) > 1 or len(stems) == 1:
        return False
    return sizes != {(0, 0)} or len({re.sub(r"(?<![0-9])0*[0-9]{1,2}$", "", stem) for stem in stems}) == 1


def _largest_size_only(elements: list[MediaElement]) -> list[MediaElement]:
    """Return only the largest element if all are sizes of one file: alike in name, different in width."""
    widths = [width or height for width, height in map(_size, elements)]
    names = set(map(_name_without_size, elements))
    if len(set(widths)) == len(widths) > 1 and all(widths) and len(names) == 1:
        return [elements[widths.index(max(widths))]]
    return elements
