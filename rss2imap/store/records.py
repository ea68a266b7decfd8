"""Records as JSON columns.

The JSON keys are part of the database format. They are spelt out here so that renaming a field in the code cannot
change what is stored. A new field needs a line here and a default value, but no migration.
"""

import json
from functools import lru_cache
from typing import Any, TypeVar

from rss2imap.model import (
    FeedState,
    Item,
    MailOptions,
    Media,
    Notification,
    Origin,
    Outage,
    Picture,
    Route,
    SiteState,
    Source,
    StorySummary,
)

Record = TypeVar("Record")

# For each record, the JSON key that each field is stored under.
STORED_KEYS: dict[type, dict[str, str]] = {
    Media: dict(url="url", kind="kind", size="size", seconds="seconds", caption="caption", enclosed="enclosed"),
    # The body and the full text have a table of their own, and `first_seen` is a column.
    Item: dict(
        guid="guid",
        link="link",
        title="title",
        base="base",
        author="author",
        published="published",
        tags="tags",
        media="media",
        comments="comments",
        external="external",
        updated="updated",
    ),
    # The key and the id are columns.
    FeedState: dict(
        title="title",
        etag="etag",
        modified="modified",
        body_hash="digest",
        fragment="fragment",
        was_read="was_read",
        moved_to="moved_to",
        polled="polled",
        succeeded="succeeded",
        arrivals="arrivals",
        jitter="jitter",
        ttl="ttl",
        fresh_for="fresh_for",
        retry_after="retry_after",
        failures="failures",
        failing_since="failing_since",
        error="error",
        gone="gone",
        noticed="noticed",
        checked="checked",
        trust="trust",
        lied="lied",
        is_private="private",
        first_address="first_address",
        layout="layout",
        scraped_with="scraped_with",
        misfit_noticed="misfit_noticed",
        rebuilt="rebuilt",
        delivered_until="delivered_until",
        digests_since="digests_since",
    ),
    SiteState: dict(
        paused="paused",
        retry_after="retry_after",
        own_pause="own_pause",
        limited="limited",
        burst="burst",
        allowance="allowance",
        served="served",
        refusing_since="refusing_since",
        noticed="noticed",
    ),
    Outage: dict(since="since", probed="probed", error="error", told="told", noticed="noticed"),
    MailOptions: dict(
        updates="updates",
        images="images",
        attach="attach",
        full_text="full_text",
        subject="subject",
        sender="sender",
        stylesheet="stylesheet",
        thread="thread",
        expire="expire",
        expire_unread="expire_unread",
        digest="digest",
        select="select",
        remove="remove",
    ),
    Origin: dict(key="key", name="name", address="address", category="category", first_address="first_address"),
    Route: dict(
        origin="origin",
        folder="folder",
        flags="flags",
        drop="drop",
        to="to",
        mail_options="style",
        reason="reason",
        timed_out="timed_out",
    ),
    Source: dict(
        publisher="publisher",
        title="title",
        link="link",
        comments="comments",
        external="external",
        episode="episode",
        feed="feed",
        article="article",
    ),
    Picture: dict(url="url", is_whole="whole", caption="caption", embed_from="embed_from"),
    StorySummary: dict(
        headline="headline",
        sources="sources",
        summary="summary",
        story="story",
        score="score",
        pictures="pictures",
        section="section",
    ),
    Notification: dict(
        key="key",
        kind="kind",
        title="title",
        date="date",
        text="text",
        stories="topics",
        sender="sender",
        heading="heading",
        contents="contents",
    ),
}
# The JSON keys that hold other records, or lists of them.
_NESTED: dict[str, type] = {
    "media": Media,
    "origin": Origin,
    "style": MailOptions,
    "sources": Source,
    "episode": Media,
    "pictures": Picture,
    "topics": StorySummary,
}


def dump(record: tuple[Any, ...]) -> str:
    return json.dumps(_to_json(record), ensure_ascii=False, separators=(",", ":"))


def load(kind: type[Record], text: str, **columns: Any) -> Record:
    """`columns` are the record's fields that are stored outside the JSON."""
    return kind(**_fields(kind, json.loads(text)), **columns)


# Most of a feed's articles share one route, so these two are cached.
@lru_cache(maxsize=16)
def dump_route(route: Route) -> str:
    return dump(route)


@lru_cache(maxsize=16)
def load_route(text: str) -> Route:
    return load(Route, text)


def _to_json(value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    if type(value) not in STORED_KEYS:
        return [_to_json(each) for each in value]
    defaults = value._field_defaults  # type: ignore[attr-defined]
    stored = {}
    for field, key in STORED_KEYS[type(value)].items():
        content = getattr(value, field)
        # A field that is empty, and is so by default, is left out to save space.
        if content or field not in defaults or defaults[field] != content:
            stored[key] = _to_json(content)
    return stored


def _fields(kind: type, stored: dict[str, Any]) -> dict[str, Any]:
    return {field: _from_json(key, stored[key]) for field, key in STORED_KEYS[kind].items() if key in stored}


def _from_json(key: str, value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_from_json(key, each) for each in value)
    if isinstance(value, dict):
        return _NESTED[key](**_fields(_NESTED[key], value))
    return value
