"""Adds feeds to the text of rules.yaml and takes them out, leaving every other line as the user wrote it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from rss2imap.config.load import LOADER, parse
from rss2imap.config.settings import Config
from rss2imap.errors import UsageError

Entry = Mapping[str, Any]
_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


class _Span(NamedTuple):
    """Where a value stands in the text; unlike a YAML node, without the comments that follow it."""

    start: int
    end: int
    shape: str  # scalar, mapping or list
    flow: bool
    children: list["_Span"]


def literal(value: str) -> str:
    """Text from elsewhere, written so that it names no environment variable."""
    return re.sub(r"\$\{(?=\w+\})", "$${", value)


def as_yaml(value: Any, flow: bool = False) -> str:
    text = yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=1 << 30, default_flow_style=flow)
    return text.removesuffix("...\n")


def with_feeds(text: str, entries: Sequence[Entry], file: str) -> str:
    if not entries:
        return text
    before = _settings(text, file)
    values = [entry["url"] if entry.keys() == {"url"} else dict(entry) for entry in entries]
    mark, body = _split_mark(text)
    edited = mark + _added(body, values)
    after = _settings(edited, file, edited=True)
    _verify(before, after._replace(feeds=after.feeds[: -len(entries)]), file)
    return edited


def without_feed(text: str, key: str, file: str) -> str:
    before = _settings(text, file)
    position = [feed.key for feed in before.feeds].index(key)
    mark, body = _split_mark(text)
    edited = mark + _removed(body, position)
    rest = before.feeds[:position] + before.feeds[position + 1 :]
    _verify(before._replace(feeds=rest), _settings(edited, file, edited=True), file)
    return edited


def _added(text: str, values: list[Any]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    root, key, feeds = _find_feeds(text)
    inline = as_yaml(values, flow=True).strip()

    def block(after: int, indent: str, first: str = "") -> str:
        lines = [first] * bool(first) + [indent + line for line in as_yaml(values).split("\n")[:-1]]
        end = _line_end(text, after)
        tail = text[end:] or newline
        return text[:end] + "".join(newline + line for line in lines) + tail

    if not (key and feeds):
        if root.flow:
            end = root.children[-1].end
            return f'{text[:end]}, "feeds": {inline}{text[end:]}'
        margin = " " * _column(text, root.children[0].start)
        return block(root.end, margin + "  ", first=f"{margin}feeds:")
    if feeds.shape == "list" and feeds.children:
        if feeds.flow:
            end = feeds.children[-1].end
            return f"{text[:end]}, {inline[1:-1]}{text[end:]}"
        return block(feeds.end, " " * _column(text, _dash(text, feeds.children[-1])))
    # Nothing yet, or a single feed in place of a list.
    written = text[feeds.start : feeds.end]
    single = "" if feeds.shape == "list" or written in ("", "~", "null") else written
    if root.flow:
        return text[: feeds.start] + inline.replace("[", f"[{single}, " if single else "[", 1) + text[feeds.end :]
    indent = " " * (_column(text, key.start) + 2)
    if single and _BREAK.search(text, key.end, feeds.start):
        listed = "- " + _BREAK.sub(r"\g<0>  ", single)
        return _added(text[: feeds.start] + listed + text[feeds.end :], values)
    start = len(text[: feeds.start].rstrip(" "))
    text = text[:start] + text[feeds.end :]
    return block(start, indent, first=f"{indent}- {single}" if single else "")


def _removed(text: str, position: int) -> str:
    _, _, feeds = _find_feeds(text)
    assert feeds
    if feeds.shape != "list":
        return text[: feeds.start] + "[]" + text[feeds.end :]
    item = feeds.children[position]
    if feeds.flow:
        following = re.match(r"\s*, *", text[item.end :])
        start = item.start if following else len(text[: item.start].rstrip(" ").removesuffix(","))
        return text[:start] + text[item.end + (following.end() if following else 0) :]
    dash = _dash(text, item)
    start, end = dash - _column(text, dash), _line_end(text, item.end)
    end = found.end() if (found := _BREAK.match(text, end)) else end
    comments = [line for line in text[start:end].splitlines(keepends=True) if line.lstrip().startswith("#")]
    return text[:start] + "".join(comments) + text[end:]


def _find_feeds(text: str) -> tuple[_Span, _Span | None, _Span | None]:
    """The whole file, the key "feeds", and its value."""
    line_starts = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
    open_spans = [_Span(0, 0, "list", False, [])]
    for event in yaml.parse(text, LOADER):
        start, end = (line_starts[mark.line] + mark.column for mark in (event.start_mark, event.end_mark) if mark)
        if isinstance(event, yaml.CollectionStartEvent):
            shape = "list" if isinstance(event, yaml.SequenceStartEvent) else "mapping"
            open_spans.append(_Span(start, end, shape, bool(event.flow_style), []))
        elif isinstance(event, yaml.CollectionEndEvent):
            span = open_spans.pop()
            open_spans[-1].children.append(span._replace(end=end if span.flow else span.children[-1].end))
        elif isinstance(event, yaml.NodeEvent):
            open_spans[-1].children.append(_Span(start, start + len(text[start:end].rstrip()), "scalar", False, []))
    root = open_spans[0].children[0]
    for key, value in zip(root.children[::2], root.children[1::2], strict=True):
        if text[key.start : key.end].strip("\"'") == "feeds":
            return root, key, value
    return root, None, None


def _split_mark(text: str) -> tuple[str, str]:
    return ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)


def _dash(text: str, item: _Span) -> int:
    """The dash may stand on an earlier line than the item."""
    position = item.start
    while (position := text.rindex("-", 0, position)) and text[position - _column(text, position) : position].strip():
        pass
    return position


def _column(text: str, position: int) -> int:
    return position - max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) - 1


def _line_end(text: str, position: int) -> int:
    found = _BREAK.search(text, position)
    return found.start() if found else len(text)


def _settings(text: str, file: str, edited: bool = False) -> Config:
    """Without what depends on where things stand."""
    try:
        config = parse(text, file, {}, strict=False)
    except UsageError as error:
        raise (
            UsageError(f"{file} is left as it was, because the change would break it ({error})") if edited else error
        ) from None
    feeds = tuple(feed._replace(line=0) for feed in config.feeds)
    return config._replace(feeds=feeds, rules=tuple(rule._replace(line=0) for rule in config.rules), secrets=())


def _verify(wanted: Config, got: Config, file: str) -> None:
    if wanted != got:
        raise UsageError(f"{file} is left as it was, because its layout does not allow this change; edit it by hand")
