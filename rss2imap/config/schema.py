"""Defines every key of rules.yaml and how it becomes a setting."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from rss2imap import masking, urls
from rss2imap.config import logins, syntax
from rss2imap.config.document import Entries, Items, LineError, Scalar, Value, as_entries, as_list, as_text, is_empty
from rss2imap.config.durations import parse_duration, parse_schedule, parse_set_times
from rss2imap.config.encodings import known_encoding
from rss2imap.config.settings import (
    Alert,
    Briefing,
    Control,
    Digest,
    Feed,
    Imap,
    Match,
    Postgres,
    Rule,
    Scrape,
    Stories,
    Telegram,
    Webhook,
    Weights,
)
from rss2imap.config.validators import ANY_TEXT, Context, by_kind, custom, many, record, single, table, then
from rss2imap.text import DAY, HOUR

MAX_BACKLOG = 100_000
Record = TypeVar("Record", bound=Any)


# Kinds of value


def _choice(*choices: str) -> CoreSchema:
    return single(partial(syntax.choice, choices=choices), core.literal_schema(list(choices)))


def _number(least: float, most: float) -> CoreSchema:
    return single(lambda text: syntax.number(text, least, most, whole=False), core.float_schema(ge=least, le=most))


def _whole_number(least: int, most: int) -> CoreSchema:
    return single(lambda text: syntax.number(text, least, most, whole=True), core.int_schema(ge=least, le=most))


def _template(*names: str) -> CoreSchema:
    return single(partial(syntax.template, names=names))


def _duration_shapes(words: Mapping[str, object]) -> list[CoreSchema]:
    as_editors_read_them = [{"true": True, "false": False}.get(word, word) for word in words]
    duration = core.str_schema(pattern=r"^(\d+(\.\d+)? *[A-Za-z]+ *)+$")
    return [duration, core.literal_schema(as_editors_read_them)] if words else [duration]


def _duration(least: float = 0.001, is_age: bool = False, words: Mapping[str, float | None] = {}) -> CoreSchema:
    shape = core.union_schema([*_duration_shapes(words)])
    return single(partial(parse_duration, least=least, is_age=is_age, words=words), shape)


def _schedule(**more_words: float | None) -> CoreSchema:
    words = {"daily": DAY, "weekly": 7 * DAY} | more_words

    def read(value: Value, context: Context) -> object:
        texts = [context.expanded(each).strip() for each in as_list(value) if not is_empty(each)]
        return parse_set_times(texts) if isinstance(value, Items) else parse_schedule(texts[0], words)

    time = core.str_schema(pattern=r"\d([:.]\d\d| ?[AaPp][Mm])")
    return custom(read, core.union_schema([*_duration_shapes(words), time, core.list_schema(time)]))


def _path(value: Value, context: Context) -> str:
    return os.path.normpath(context.path(context.expanded(value)))


def _readable_file(value: Value, context: Context) -> str:
    path = _path(value, context)
    if context.strict and not (os.path.isfile(path) and os.access(path, os.R_OK)):
        raise ValueError(f"names {path}, which is not a readable file")
    return path


def _command(value: Value, context: Context) -> tuple[str, ...]:
    if isinstance(value, Items):
        return tuple(context.expanded(word, secret=True) for word in value)
    # Variables are left for the shell to fill in, because it never runs their values as code.
    return ("/bin/sh", "-c", as_text(value))


def _output_name(value: Value, context: Context, for_articles: bool) -> str:
    """The name is noted, to be checked once all the outputs have been read."""
    name = as_text(value).lower()
    context.outputs.append((name, value.line, for_articles))
    return name


def _switch(settings: CoreSchema, default: object) -> CoreSchema:
    """Return a schema for something that is false, true with the `default` settings, or a mapping of settings."""
    return by_kind(Scalar, then(_BOOLEAN, lambda is_on, _: default if is_on else None), settings)


def _with_selectors(keys: dict[str, CoreSchema], build: Callable[..., object] = dict, name: str = "") -> CoreSchema:
    """Return a record that refuses an empty selector. Without quotes, "#story" would be lost as a comment."""
    selector_keys = {key for key, schema in keys.items() if schema in (_SELECTOR, _SELECTORS)}

    def check(value: Value) -> Entries:
        entries = as_entries(value, name)
        for key in entries:
            if key in selector_keys and any(map(is_empty, as_list(entries[key]))):
                advice = "put it in quotes if it starts with #"
                raise LineError(entries.key_lines[key], f'"{key}" has an empty selector; {advice}')
        return entries

    return core.no_info_before_validator_function(check, record(keys, build, name=name))


_TEXT = single(str.strip)
_SECRET = single(str, secret=True)
_BOOLEAN = single(syntax.boolean, core.bool_schema())
_PATH = custom(_path, core.str_schema())
_READABLE_FILE = custom(_readable_file, core.str_schema())
_COMMAND = custom(_command, core.union_schema([ANY_TEXT, core.list_schema(ANY_TEXT), core.none_schema()]))
_SECRET_ADDRESS = single(syntax.web_address, secret=True)
_HEADERS = table(single(syntax.header_value, secret=True))
_FOLDER = _template("category", "feed", "year", "month")
_SELECTOR = single(syntax.selector)
_SELECTORS = many(_SELECTOR)
_LIFETIME = _duration(HOUR, is_age=True, words={"never": None})

# Feeds

_MAIL_OPTIONS = {
    "updates": _choice("replace", "reply", "ignore"),
    "images": _choice("remote", "embed", "none"),
    "attach": _BOOLEAN,
    "full_text": _BOOLEAN,
    "select": _SELECTORS,
    "remove": _SELECTORS,
    "subject": _template("title", "feed", "author", "category"),
    "from": _template("feed", "author", "category"),
    "stylesheet": _READABLE_FILE,
    "thread": _BOOLEAN,
    "expire": _LIFETIME,
    "expire_unread": _LIFETIME,
    "digest": _schedule(true=DAY, yes=DAY, on=DAY, false=None, no=None, off=None, never=None),
}
_FEED_OPTIONS = _MAIL_OPTIONS | {
    "category": _TEXT,
    "folder": _FOLDER,
    "tier": _whole_number(1, 9),
    "publisher": _TEXT,
    "identity": _choice("auto", "guid", "link"),
    "encoding": single(known_encoding),
    "backlog": _whole_number(0, MAX_BACKLOG),
    "interval": _duration(1),
    "min_interval": _duration(1),
    "max_interval": _duration(1),
    "paused": _BOOLEAN,
    "timeout": _duration(),
    "user_agent": single(syntax.header_value),
    "headers": _HEADERS,
    "user": _TEXT,
    "password": _SECRET,
    "proxy": single(syntax.proxy_address, secret=True),
    "ca_file": _READABLE_FILE,
    "allow_private": _BOOLEAN,
    "site_delay": _duration(0),
}


def overlay(settings: Record, values: dict[str, Any]) -> Record:
    """Return a copy of `settings` updated from `values`. Keys that are not among its fields are ignored."""
    named = {"sender" if key == "from" else key: value for key, value in values.items()}
    own = {key: value for key, value in named.items() if key in settings._fields}
    return settings._replace(**own) if own else settings  # type: ignore[no-any-return]


def feed_from(base: Feed, values: dict[str, Any]) -> Feed:
    parts = {name: overlay(getattr(base, name), values) for name in ("http", "polling", "mail_options")}
    return overlay(base, values | parts)


def _location(value: Value, context: Context) -> dict[str, str]:
    """Return the Feed fields that say where a feed is: "key", "address", and either "url" or "path"."""
    typed = urls.without_feed_scheme(as_text(value))
    actual = urls.without_feed_scheme(context.expanded(value, secret=True))
    if re.search(r"\s-? *https?://|^-+https?://", typed):
        raise LineError(value.line, 'give each feed a line of its own that starts with "- ", all indented alike')
    if urls.is_web(actual) or (not context.strict and "${" in actual):
        context.secrets.extend(masking.secrets_in(actual))
        return {"key": masking.without_password(typed), "address": masking.public(typed), "url": actual}
    if re.match(r"(?!file:)\w+:/", actual, re.I):
        raise LineError(value.line, "a feed's address must be http://host/..., https://host/... or the path of a file")
    return {"key": typed, "address": typed, "path": context.path(actual.removeprefix("file://"))}


def _located(values: dict[str, Any], entries: Entries) -> dict[str, Any]:
    """Return a feed's options together with the fields that say where it is."""
    if ("url" in values) == bool(values.get("command")):
        raise LineError(entries.line, 'a feed needs either "url" or "command"')
    if "url" in values:
        location: dict[str, Any] = values.pop("url")
        return values | location
    command_line = " ".join(map(as_text, as_list(entries["command"])))
    # Arguments and leading NAME=value assignments may hold secrets, so only the program is shown.
    program_and_arguments = re.sub(r"^(\w+=\S*\s+)*", "", command_line).split()
    program = os.path.basename(program_and_arguments[0]) if program_and_arguments else ""
    return values | {"key": f"command:{command_line}", "address": f"command:{values.get('name', program)}"}


FEED_KEYS = {
    "url": custom(_location),
    "command": _COMMAND,
    "name": _TEXT,
    "guarded": _BOOLEAN,
    "scrape": _switch(_with_selectors(dict.fromkeys(Scrape._fields, _SELECTOR), Scrape), Scrape()),
} | _FEED_OPTIONS
_FEED = then(
    by_kind(Scalar, custom(_location, core.str_schema()), then(_with_selectors(FEED_KEYS, name="a feed"), _located)),
    lambda values, written: values | {"line": written.line},
)

# Rules


def _match(values: dict[str, Any], entries: Entries) -> Match:
    for key in entries:
        # An unquoted "#word" is a comment, and a test left empty would match everything.
        if not values.get(key) or (key != "older_than" and "" in values[key]):
            advice = "put the value in quotes if it starts with #"
            raise LineError(entries.key_lines[key], f'"{key}" has nothing to match; {advice}')
    tests = tuple((key, values[key]) for key in entries if key not in ("not", "older_than"))
    return Match(tests, values.get("not", ()), values.get("older_than"))


def _rule(actions: dict[str, Any], entries: Entries) -> Rule:
    if "match" not in actions:
        raise LineError(entries.line, 'a rule needs a "match"; write "match: {}" for every article')
    match = actions.pop("match")
    if not actions:
        advice = 'add "folder", "drop" or "flags", indented as far as "match"'
        raise LineError(entries.line, f"this rule does nothing; {advice}")
    return Rule(entries.line, match, actions)


_MATCH = core.definition_reference_schema("match")
_MATCH_KEYS = dict.fromkeys(
    ("category", "feed", "tag", "title", "author", "link", "text"), many(single(syntax.text_pattern))
) | {
    "word": many(single(syntax.word_pattern)),
    "enclosure": many(_choice("audio", "video", "image", "file", "any")),
    "older_than": _duration(1, is_age=True),
    "not": many(_MATCH),
}
_RULE_KEYS = {
    "match": _MATCH,
    "folder": _FOLDER,
    "drop": _BOOLEAN,
    "flags": many(single(syntax.mail_flag)),
    "to": many(custom(partial(_output_name, for_articles=True))),
} | _MAIL_OPTIONS

# Stories

_WEIGHT = _number(-1000, 1000)
_TO = many(custom(partial(_output_name, for_articles=False)))
_STORIES = {
    "window": _duration(60),
    "similarity": _number(0.01, 1),
    "copy_similarity": _number(0.1, 1),
    "mark_copies_read": _BOOLEAN,
    "keywords": by_kind(Entries, table(_WEIGHT), many(then(_TEXT, lambda word, _: (word, 1)))),
    "weights": record(dict.fromkeys(Weights._fields, _WEIGHT) | {"tiers": many(_WEIGHT)}, Weights),
    "alert": record(
        {"score": _WEIGHT, "confirmations": _whole_number(0, 1000), "within": _duration(1), "to": _TO}, Alert
    ),
    "digest": by_kind(
        Entries,
        record({"every": _schedule(), "top": _whole_number(1, 100), "to": _TO}, Digest),
        then(_schedule(), lambda every, _: Digest(every)),
    ),
    "briefing": record(
        {
            "url": _SECRET_ADDRESS,
            "model": _TEXT,
            "api_key": single(syntax.header_value, secret=True),
            "prompt": _TEXT,
            "language": _TEXT,
            "timeout": _duration(),
        },
        Briefing,
        required=("url", "model"),
    ),
}


# Outputs


def _output(
    name: str, build: Callable[..., object], keys: dict[str, CoreSchema], required: tuple[str, ...]
) -> dict[str, CoreSchema]:
    keys = {"type": _choice(name), "timeout": _duration()} | keys
    return {name: record(keys, lambda type, **values: build(**values), ("type", *required))}


def _with_plain_type(value: Value, info: core.ValidationInfo[Context]) -> Entries:
    """Return an output's entries with the type spelt as in _OUTPUTS, so that pydantic can choose by it."""
    entries = as_entries(value)
    if "type" not in entries:
        raise LineError(entries.line, f'the output "{entries.key}" needs a "type": {", ".join(_OUTPUTS)}')
    text, line = info.context.expanded(entries["type"]), entries["type"].line
    try:
        return entries.holding(entries | {"type": Scalar(syntax.choice(text, list(_OUTPUTS)), "", "type", line)})
    except ValueError as error:
        raise LineError(line, f'"type" {error}') from None


_TELEGRAM = {"token": _SECRET, "chat_id": _TEXT, "api_url": single(syntax.web_address)}
_FORMAT = _choice("json", "slack", "discord", "ntfy")
_WEBHOOK = {"url": _SECRET_ADDRESS, "format": _FORMAT, "headers": _HEADERS, "secret": _SECRET}
_OUTPUTS = {
    **_output("telegram", Telegram, _TELEGRAM, required=("token", "chat_id")),
    **_output("webhook", Webhook, _WEBHOOK, required=("url",)),
    **_output("postgres", Postgres, {"dsn": _SECRET, "table": _TEXT}, required=("dsn",)),
}
_OUTPUT = core.with_info_before_validator_function(
    _with_plain_type, core.tagged_union_schema(_OUTPUTS, lambda entries: entries["type"].text)
)

# The whole file


def _imap(**values: Any) -> Imap:
    if sum(key in values for key in ("password", "password_command", "token_command")) != 1:
        advice = "quote a password that starts with # or &"
        raise ValueError(f"imap needs exactly one of password, password_command and token_command; {advice}")
    values.setdefault("port", 993 if values.get("security", "tls") == "tls" else 143)
    return Imap(**values)


_IMAP = {
    "host": single(syntax.host_name),
    "port": _whole_number(1, 65535),
    "security": _choice("tls", "starttls", "none"),
    "user": _TEXT,
    "password": _SECRET,
    "password_command": _COMMAND,
    "token_command": _COMMAND,
    "ca_file": _READABLE_FILE,
    "timeout": _duration(),
}
_TOP_LEVEL = {
    "imap": record(_IMAP, _imap, required=("host", "user")),
    "maildir": _PATH,
    "root": single(syntax.root_folder),
    "control": _switch(record({"every": _duration(10), "allow_private": _BOOLEAN}, Control), Control()),
    "database": _PATH,
    "dedupe": _choice("everywhere", "folder"),
    "keep": _duration(HOUR, is_age=True, words={"forever": None}),
    "site_connections": _whole_number(1, 64),
    "defaults": _with_selectors(_FEED_OPTIONS | {"login_hosts": many(single(logins.host_in))}),
    "feeds": many(_FEED),
    "rules": many(then(_with_selectors(_RULE_KEYS, name="a rule"), _rule)),
    "stories": record(_STORIES, Stories),
    "outputs": table(_OUTPUT),
}
FILE = core.definitions_schema(record(_TOP_LEVEL), [{**then(record(_MATCH_KEYS), _match), "ref": "match"}])
