"""Defines every key of rules.yaml and how it becomes a setting."""

import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from rss2imap import masking, urls
from rss2imap.config import fields, logins, syntax
from rss2imap.config.encodings import known_encoding
from rss2imap.config.fields import (
    BOOLEAN,
    COMMAND,
    SECRET,
    TEXT,
    TEXT_SCHEMA,
    Field,
    LineError,
    ParseState,
    choice,
    duration,
    many,
    number,
    path,
    record,
    scalar,
    table,
)
from rss2imap.config.settings import (
    Alert,
    Briefing,
    Control,
    Digest,
    Feed,
    Imap,
    Match,
    Output,
    Postgres,
    Rule,
    Scrape,
    Stories,
    Telegram,
    Webhook,
    Weights,
)
from rss2imap.text import DAY, HOUR

Record = TypeVar("Record", bound=Any)


def _options(keys: dict[str, Field], build: Callable[..., Any] = dict) -> Field:
    """Return a field for a mapping that can hold selectors. Without quotes, "#story" would be lost as a comment."""
    mapping = record(keys, build)

    def read(node: Node, key: str, state: ParseState) -> Any:
        for name, (name_node, value) in fields.entries(node, key).items():
            selectors = value.value if isinstance(value, SequenceNode) else [value]
            if keys.get(name) in (_SELECTOR, _SELECTORS) and any(map(fields.is_empty, selectors)):
                raise LineError(name_node, f'"{name}" has an empty selector; put it in quotes if it starts with #')
        return mapping.read(node, key, state)

    return Field(read, mapping.schema)


def _output_names(for_articles: bool) -> Field:
    """Return a field for "to". It records each name, to be checked once all the outputs have been read."""

    def read(node: Node, key: str, state: ParseState) -> str:
        name = fields.written(node, key).lower()
        state.outputs.append((name, node, for_articles))
        return name

    return many(Field(read, TEXT_SCHEMA))


def _imap(**values: Any) -> Imap:
    if sum(key in values for key in ("password", "password_command", "token_command")) != 1:
        advice = "quote a password that starts with # or &"
        raise ValueError(f"imap needs exactly one of password, password_command and token_command; {advice}")
    values.setdefault("port", 993 if values.get("security", "tls") == "tls" else 143)
    return Imap(**values)


_SECRET_ADDRESS = scalar(syntax.web_address, TEXT_SCHEMA, secret=True)
_HEADERS = table(scalar(syntax.header_value, TEXT_SCHEMA, secret=True))
_FOLDER = syntax.template("category", "feed", "year", "month")
_SELECTOR = scalar(syntax.selector, TEXT_SCHEMA)
_SELECTORS = many(_SELECTOR)
_LIFETIME = duration(HOUR, is_age=True, words={"never": None})
_MAIL_OPTIONS = {
    "updates": choice("replace", "reply", "ignore"),
    "images": choice("remote", "embed", "none"),
    "attach": BOOLEAN,
    "full_text": BOOLEAN,
    "select": _SELECTORS,
    "remove": _SELECTORS,
    "subject": syntax.template("title", "feed", "author", "category"),
    "from": syntax.template("feed", "author", "category"),
    "stylesheet": path(must_exist=True),
    "thread": BOOLEAN,
    "expire": _LIFETIME,
    "expire_unread": _LIFETIME,
    "digest": fields.schedule(true=DAY, yes=DAY, on=DAY, false=None, no=None, off=None, never=None),
}
_FEED_OPTIONS = _MAIL_OPTIONS | {
    "category": TEXT,
    "folder": _FOLDER,
    "tier": number(1, 9, whole=True),
    "publisher": TEXT,
    "identity": choice("auto", "guid", "link"),
    "encoding": scalar(known_encoding, TEXT_SCHEMA),
    "backlog": number(0, 100_000, whole=True),
    "interval": duration(1),
    "min_interval": duration(1),
    "max_interval": duration(1),
    "paused": BOOLEAN,
    "timeout": duration(),
    "user_agent": scalar(syntax.header_value, TEXT_SCHEMA),
    "headers": _HEADERS,
    "user": TEXT,
    "password": SECRET,
    "proxy": scalar(syntax.proxy_address, TEXT_SCHEMA, secret=True),
    "ca_file": path(must_exist=True),
    "allow_private": BOOLEAN,
    "site_delay": duration(0),
}


def overlay(settings: Record, values: dict[str, Any]) -> Record:
    """Return a copy of `settings` updated from `values`. Keys that are not among its fields are ignored."""
    named = {"sender" if key == "from" else key: value for key, value in values.items()}
    own = {key: value for key, value in named.items() if key in settings._fields}
    return settings._replace(**own) if own else settings  # type: ignore[no-any-return]


def feed_from(base: Feed, values: dict[str, Any]) -> Feed:
    parts = {name: overlay(getattr(base, name), values) for name in ("http", "polling", "mail_options")}
    return overlay(base, values | parts)


def _location(node: Node, key: str, state: ParseState) -> dict[str, str]:
    """Return the Feed fields that say where a feed is: "key", "address", and either "url" or "path"."""
    typed = urls.without_feed_scheme(fields.written(node, key))
    actual = urls.without_feed_scheme(fields.expanded(node, key, state, secret=True))
    if re.search(r"\s-? *https?://|^-+https?://", typed):
        raise LineError(node, 'give each feed a line of its own that starts with "- ", all indented alike')
    if urls.is_web(actual) or (not state.strict and "${" in actual):
        state.secrets.extend(masking.secrets_in(actual))
        return {"key": masking.without_password(typed), "address": masking.public(typed), "url": actual}
    if re.match(r"(?!file:)\w+:/", actual, re.I):
        raise LineError(node, "a feed's address must be http://host/..., https://host/... or the path of a file")
    file = os.path.join(state.directory, os.path.expanduser(actual.removeprefix("file://")))
    return {"key": typed, "address": typed, "path": file}


_SCRAPE = fields.switch(_options(dict.fromkeys(Scrape._fields, _SELECTOR), Scrape), Scrape())
_FEED_RECORD = _options(
    {"url": Field(_location, TEXT_SCHEMA), "command": COMMAND, "name": TEXT, "guarded": BOOLEAN, "scrape": _SCRAPE}
    | _FEED_OPTIONS
)
FEED_KEYS = tuple(_FEED_RECORD.schema["properties"])


def _feed(node: Node, key: str, state: ParseState) -> dict[str, Any]:
    if isinstance(node, ScalarNode):
        values: dict[str, Any] = {"url": _location(node, key, state)}
    else:
        values = _FEED_RECORD.read(node, "a feed", state)
    if ("url" in values) == bool(values.get("command")):
        raise LineError(node, 'a feed needs either "url" or "command"')
    if "command" in values:
        command = fields.entries(node, key)["command"][1]
        words = [command.value] if isinstance(command, ScalarNode) else [word.value for word in command.value]
        command_line = " ".join(words)
        # Arguments and leading NAME=value assignments may hold secrets, so only the program is shown.
        program_and_arguments = re.sub(r"^(\w+=\S*\s+)*", "", command_line).split()
        program = os.path.basename(program_and_arguments[0]) if program_and_arguments else ""
        values["url"] = {"key": f"command:{command_line}", "address": f"command:{values.get('name', program)}"}
    location: dict[str, Any] = values.pop("url")
    return values | location | {"line": fields.line_of(node)}


def _match(node: Node, key: str, state: ParseState) -> Match:
    values = _MATCH_RECORD.read(node, key, state)
    for name, (name_node, _) in fields.entries(node, key).items():
        # An unquoted "#word" is a comment, and a test left empty would match everything.
        if not values.get(name) or (name != "older_than" and "" in values[name]):
            raise LineError(name_node, f'"{name}" has nothing to match; put the value in quotes if it starts with #')
    unless, older_than = values.pop("not", ()), values.pop("older_than", None)
    return Match(tuple(values.items()), unless, older_than)


_MATCH = Field(_match, {"$ref": "#/$defs/match"})
_PATTERNS = many(scalar(syntax.text_pattern, TEXT_SCHEMA))
_MATCH_RECORD = record(
    dict.fromkeys(("category", "feed", "tag", "title", "author", "link", "text"), _PATTERNS)
    | {
        "word": many(scalar(syntax.word_pattern, TEXT_SCHEMA)),
        "enclosure": many(choice("audio", "video", "image", "file", "any")),
        "older_than": duration(1, is_age=True),
        "not": many(_MATCH),
    }
)
_RULE_RECORD = _options(
    {
        "match": _MATCH,
        "folder": _FOLDER,
        "drop": BOOLEAN,
        "flags": many(scalar(syntax.mail_flag, TEXT_SCHEMA)),
        "to": _output_names(for_articles=True),
    }
    | _MAIL_OPTIONS
)


def _rule(node: Node, key: str, state: ParseState) -> Rule:
    actions = _RULE_RECORD.read(node, "a rule", state)
    if "match" not in actions:
        raise LineError(node, 'a rule needs a "match"; write "match: {}" for every article')
    match = actions.pop("match")
    if not actions:
        raise LineError(node, 'this rule does nothing; add "folder", "drop" or "flags", indented as far as "match"')
    return Rule(fields.line_of(node), match, actions)


_WEIGHT = number(-1000, 1000)
_KEYWORD_TABLE, _KEYWORD_LIST = table(_WEIGHT), many(TEXT)


def _keywords(node: Node, key: str, state: ParseState) -> Any:
    if node.id == "mapping":  # type: ignore[attr-defined]
        return _KEYWORD_TABLE.read(node, key, state)
    return tuple((word, 1) for word in _KEYWORD_LIST.read(node, key, state))


_TO = _output_names(for_articles=False)
_EVERY = fields.schedule()
_STORY_DIGEST = record({"every": _EVERY, "top": number(1, 100, whole=True), "to": _TO}, Digest)


def _story_digest(node: Node, key: str, state: ParseState) -> Any:
    """The schedule can stand alone, as it does in a feed's "digest"."""
    return (
        _STORY_DIGEST.read(node, key, state) if isinstance(node, MappingNode) else Digest(_EVERY.read(node, key, state))
    )


_STORIES = {
    "window": duration(60),
    "similarity": number(0.01, 1),
    "copy_similarity": number(0.1, 1),
    "mark_copies_read": BOOLEAN,
    "keywords": Field(_keywords, {"anyOf": [_KEYWORD_TABLE.schema, _KEYWORD_LIST.schema]}),
    "weights": record(dict.fromkeys(Weights._fields, _WEIGHT) | {"tiers": many(_WEIGHT)}, Weights),
    "alert": record(
        {"score": _WEIGHT, "confirmations": number(0, 1000, whole=True), "within": duration(1), "to": _TO}, Alert
    ),
    "digest": Field(_story_digest, {"anyOf": [_STORY_DIGEST.schema, _EVERY.schema]}),
    "briefing": record(
        {
            "url": _SECRET_ADDRESS,
            "model": TEXT,
            "api_key": scalar(syntax.header_value, TEXT_SCHEMA, secret=True),
            "prompt": TEXT,
            "language": TEXT,
            "timeout": duration(),
        },
        Briefing,
        required=("url", "model"),
    ),
}


def _output_field(name: str, build: Any, keys: dict[str, Field], *required: str) -> tuple[str, Field]:
    keys = {"type": choice(name), "timeout": duration()} | keys
    return name, record(keys, lambda type, **values: build(**values), required=("type", *required))


_TELEGRAM = {"token": SECRET, "chat_id": TEXT, "api_url": scalar(syntax.web_address, TEXT_SCHEMA)}
_FORMAT = choice("json", "slack", "discord", "ntfy")
_WEBHOOK = {"url": _SECRET_ADDRESS, "format": _FORMAT, "headers": _HEADERS, "secret": SECRET}
_OUTPUTS = dict(
    [
        _output_field("telegram", Telegram, _TELEGRAM, "token", "chat_id"),
        _output_field("webhook", Webhook, _WEBHOOK, "url"),
        _output_field("postgres", Postgres, {"dsn": SECRET, "table": TEXT}, "dsn"),
    ]
)


def _output(node: Node, key: str, state: ParseState) -> Output:
    found = fields.entries(node, key)
    if "type" not in found:
        raise LineError(node, f'the output "{key}" needs a "type": {", ".join(_OUTPUTS)}')
    _, type_node = found["type"]
    output_type = choice(*_OUTPUTS).read(type_node, "type", state)
    output: Output = _OUTPUTS[output_type].read(node, key, state)
    return output


_CONTROL = record({"every": duration(10), "allow_private": BOOLEAN}, Control)
FILE = record(
    {
        "imap": record(
            {
                "host": scalar(syntax.host_name, TEXT_SCHEMA),
                "port": number(1, 65535, whole=True),
                "security": choice("tls", "starttls", "none"),
                "user": TEXT,
                "password": SECRET,
                "password_command": COMMAND,
                "token_command": COMMAND,
                "ca_file": path(must_exist=True),
                "timeout": duration(),
            },
            _imap,
            required=("host", "user"),
        ),
        "maildir": path(),
        "root": scalar(syntax.root_folder, TEXT_SCHEMA),
        "control": fields.switch(_CONTROL, Control()),
        "database": path(),
        "dedupe": choice("everywhere", "folder"),
        "keep": duration(HOUR, is_age=True, words={"forever": None}),
        "site_connections": number(1, 64, whole=True),
        "defaults": _options(_FEED_OPTIONS | {"login_hosts": many(scalar(logins.host_in, TEXT_SCHEMA))}),
        "feeds": many(Field(_feed, {"anyOf": [{"type": "string"}, _FEED_RECORD.schema]})),
        "rules": many(Field(_rule, _RULE_RECORD.schema)),
        "stories": record(_STORIES, Stories),
        "outputs": table(Field(_output, {"anyOf": [field.schema for field in _OUTPUTS.values()]})),
    }
)


def json_schema() -> dict[str, Any]:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "rss2imap rules.yaml"}
    return head | FILE.schema | {"$defs": {"match": _MATCH_RECORD.schema}}
