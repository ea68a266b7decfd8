"""Records as JSON columns. Fields go by name, so one can be added without a migration."""

import json
from functools import lru_cache
from typing import Any

from rss2imap.model import Bulletin, Item, Media, Origin, Route, Source, Style, Topic


def dump(record: tuple[Any, ...]) -> str:
    return json.dumps(_as_plain(record), ensure_ascii=False, separators=(",", ":"))


def fields_of(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(text, object_hook=_with_tuples)
    return fields


def load_item(text: str, body: str) -> Item:
    fields = fields_of(text)
    return Item(**fields)._replace(body=body, media=tuple(Media(**media) for media in fields.get("media", ())))


@lru_cache(maxsize=16)  # most of a feed's articles share one
def dump_route(route: Route) -> str:
    return dump(route)


@lru_cache(maxsize=16)
def load_route(text: str) -> Route:
    fields = fields_of(text)
    return Route(**fields)._replace(origin=Origin(**fields["origin"]), style=Style(**fields["style"]))


def load_bulletin(text: str) -> Bulletin:
    fields = fields_of(text)
    topics = [topic | {"sources": tuple(Source(**s) for s in topic["sources"])} for topic in fields.get("topics", ())]
    return Bulletin(**fields)._replace(topics=tuple(Topic(**topic) for topic in topics))


def _as_plain(value: Any) -> Any:
    """Nested records as dicts and lists, without the fields that are empty by default and empty now."""
    if not isinstance(value, tuple):
        return value
    if not hasattr(value, "_fields"):
        return [_as_plain(each) for each in value]
    defaults = value._field_defaults  # type: ignore[attr-defined]
    fields = zip(value._fields, value, strict=True)
    return {name: _as_plain(each) for name, each in fields if each or defaults.get(name, ...) != each}


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
