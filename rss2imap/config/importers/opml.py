"""OPML in and out. Readers write it ill-formed often enough that no XML parser gets every feed."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree

from rss2imap.config.importers import Imported
from rss2imap.text import one_line, unescape_entities

_TAG = re.compile(r"<(/?)outline\b((?>(?:[^<]++|<(?!/?outline\b|/body\b))*))", re.I)
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_MAX_LEVELS = 20


def read_opml(text: str) -> Imported:
    imported = Imported([], [], [])
    levels: list[str] = []
    for closing, rest in _TAG.findall(re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.S)):
        if closing:
            del levels[-1:]
            continue
        values = {name.lower(): unescape_entities(a or b).strip() for name, a, b in reversed(_ATTRIBUTE.findall(rest))}
        name, is_leaf = one_line(values.get("text") or values.get("title", "")), bool(re.search(r"/\s*>[^<>]*$", rest))
        if "xmlurl" in values:
            named = values.get("category", "").partition(",")[0].strip("/ ")
            imported.add(
                name, values["xmlurl"], category="/".join(filter(None, levels[:_MAX_LEVELS])) or one_line(named)
            )
        elif is_leaf:
            imported.notes.append(f'skipped "{name}": it has no feed address')
        if not is_leaf:
            levels.append("" if "xmlurl" in values else name.replace("/", "-"))
    if not re.search(r"</opml\s*>", text, re.I):
        imported.notes.append("the file is cut off, so feeds at its end may be missing")
    return imported


def write_opml(feeds: Iterable[tuple[str, str, str]]) -> str:
    """From names, addresses and categories."""
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "rss2imap feeds"
    folders: dict[tuple[str, ...], ElementTree.Element] = {(): ElementTree.SubElement(root, "body")}
    for name, address, category in feeds:
        path = tuple(filter(None, map(one_line, category.split("/"))))
        for depth, level in enumerate(path):
            if path[: depth + 1] not in folders:
                folders[path[: depth + 1]] = ElementTree.SubElement(
                    folders[path[:depth]], "outline", text=level, title=level
                )
        ElementTree.SubElement(
            folders[path], "outline", type="rss", text=one_line(name), title=one_line(name), xmlUrl=address
        )
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
