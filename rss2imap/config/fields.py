"""The kinds of value in rules.yaml. Each reads a YAML node and describes itself as JSON Schema.

Values are read from their text, never from YAML's guess at a type, so `007` and `no` stay what was typed.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from rss2imap.text import DAY, HOUR, MINUTE

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")
_UNITS = {"ms": 0.001, "s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_DURATION_PART = (
    r"(\d+(?:\.\d+)?) *(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?|y(?:ears?)?) *"
)
_MONTHS = r"(\d+(?:\.\d+)?) *{}(?![A-Za-z])"
MAX_DEPTH = 32
TEXT_SCHEMA = {"type": ["string", "number", "boolean"]}


class LineError(Exception):
    def __init__(self, node: Node, message: str) -> None:
        super().__init__(message)
        self.line = line_of(node)


class ParseState(NamedTuple):
    directory: str
    environment: Mapping[str, str]
    strict: bool  # whether variables and files must exist
    secrets: list[str]
    outputs: list[tuple[str, Node, bool]]  # each use of an output: its name, its node, and whether it gets articles


class Field(NamedTuple):
    read: Callable[[Node, str, ParseState], Any]  # takes the node, its key's name and the parse state
    schema: dict[str, Any]


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def is_empty(node: Node) -> bool:
    return node.tag.endswith(":null") and node.value in ("", "~", "null")


def suggestion(word: str, choices: Iterable[str]) -> str:
    import difflib

    choices = list(choices)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f'did you mean "{close[0]}"?' if close else "use one of: " + ", ".join(choices)


def written(node: Node, key: str) -> str:
    """Return a single value as it is written, before environment variables are filled in."""
    if not isinstance(node, ScalarNode):
        raise LineError(
            node, f'"{key}" takes a single value; put it in quotes if it starts with {{ or [, or holds ": "'
        )
    if node.tag.startswith("!"):
        raise LineError(node, f'the value of "{key}" starts with "!"; put it in quotes')
    if "\0" in node.value:
        raise LineError(node, f'the value of "{key}" holds a NUL character; remove it')
    return str(node.value)


def expanded(node: Node, key: str, state: ParseState, secret: bool = False) -> str:
    """Return a single value with each ${NAME} filled in. With `secret`, the variables' values are noted as secrets."""

    def fill(match: re.Match[str]) -> str:
        escaped, name = match.groups()
        if escaped:
            return match[0][1:]
        if name not in state.environment and state.strict:
            raise LineError(node, f"the environment variable {name} is not set; export it (for cron, in the crontab)")
        if secret:
            state.secrets.append(state.environment.get(name, ""))
        return state.environment.get(name, match[0])

    return _VARIABLE.sub(fill, written(node, key))


def scalar(parse: Callable[[str], Any], schema: dict[str, Any], secret: bool = False) -> Field:
    """Return a field for a single value, which `parse` converts.

    `parse` rejects a value by raising ValueError. The user sees its message after the key's name.
    """

    def read(node: Node, key: str, state: ParseState) -> Any:
        text = expanded(node, key, state, secret)
        if secret:
            state.secrets.append(text)
        try:
            return parse(text)
        except ValueError as error:
            if not state.strict and schema is TEXT_SCHEMA and _VARIABLE.search(text):
                return text  # An unset variable is an error only for the commands that need its value.
            raise LineError(node, f'"{key}" {error}') from None

    return Field(read, schema)


def choice(*choices: str) -> Field:
    def parse(text: str) -> str:
        if text.strip().lower() not in choices:
            raise ValueError(f'cannot be "{text}"; {suggestion(text, choices)}')
        return text.strip().lower()

    return scalar(parse, {"enum": list(choices)})


def number(least: float, most: float, whole: bool = False) -> Field:
    def parse(text: str) -> float:
        try:
            value = int(text) if whole else float(text)
            if least <= value <= most:
                return value
        except ValueError:
            pass
        kind = "whole number" if whole else "number"
        raise ValueError(f'must be a {kind} from {least:g} to {most:g}, not "{text}"')

    return scalar(parse, {"type": "integer" if whole else "number", "minimum": least, "maximum": most})


def duration(least: float = 0.001, is_age: bool = False, words: Mapping[str, float | None] = {}) -> Field:
    """Return a field for a duration in seconds. `words` are accepted in its place, such as {"never": None}.

    Ages are often counted in months, so with `is_age` even a small "m" is not taken for minutes.
    """

    def parse(text: str) -> float | None:
        text = text.strip()
        if text.lower() in words:
            return words[text.lower()]
        if advice := _ambiguity(text, is_age):
            raise ValueError(f'cannot be "{text}": {advice}')
        examples = " or ".join(["12h, 30d, 1y", *words] if is_age else ["20s, 15m, 1h30m", "30d"])
        if not re.fullmatch(f"(?:{_DURATION_PART})+|0", text.lower()):
            raise ValueError(f'must be a duration with a unit, such as {examples}, not "{text}"')
        parts = re.findall(_DURATION_PART, text.lower())
        seconds = sum(float(amount) * _UNITS.get(unit, _UNITS[unit[0]]) for amount, unit in parts)
        if not least <= seconds <= 100 * _UNITS["y"]:
            shortest = "1h" if least == HOUR else f"{least:g}s"
            raise ValueError(f'must be between {shortest} and 100y, such as {examples}, not "{text}"')
        return seconds

    alternatives: list[dict[str, Any]] = [{"type": "string", "pattern": r"^(\d+(\.\d+)? *[A-Za-z]+ *)+$"}]
    if words:
        booleans = {"true": True, "false": False}
        alternatives.append({"enum": [booleans.get(word, word) for word in words]})
    return scalar(parse, {"anyOf": alternatives})


def _ambiguity(text: str, is_age: bool) -> str:
    """Return why a person could mean something else by this duration and what to write, or "" if it is plain."""
    if months := re.search(_MONTHS.format("(?i:mo|mos|mon|mths?|months?)"), text):
        return f"months differ in length; write {float(months[1]) * 30:g}d for {months[0].strip()}"
    follows_hours = re.search(r"\d *h", text, re.I)
    if not follows_hours and (months := re.search(_MONTHS.format("[mM]" if is_age else "M"), text)):
        amount = float(months[1])
        return f'it could mean months or minutes; write {amount * 30:g}d for months, and minutes as "min"'
    if re.search(r"\d,\d|(?<!\d)[1-9]\d{0,2}\.\d{3}(?!\d)", text):
        return "its mark could set off decimals or thousands; write it like 1.5d or 1500d"
    return ""


def schedule(**words: float | None) -> Field:
    """Return a field for a duration of at least a minute, or for one or more set times such as "mon 07:00"."""
    period = duration(60, words={"daily": DAY, "weekly": 7 * DAY} | words)

    def read(node: Node, key: str, state: ParseState) -> Any:
        texts = many(TEXT).read(node, key, state)
        if isinstance(node, ScalarNode):
            try:
                return period.read(node, key, state)
            except LineError:
                if _ambiguity(texts[0], is_age=False) and not re.search(r"\d[:.]\d\d\b|[ap]m\b", texts[0], re.I):
                    raise
        from rss2imap.clock import parse_times

        times: set[str] = set()
        for text in texts or [""]:
            try:
                times.update(
                    time for each in re.split(r"(?<=[\dm]), *", text, flags=re.I) for time in parse_times(each)
                )
            except ValueError:
                forms = 'a time such as "07:00" or "mon 07:00", a list of times, daily, weekly or a duration from 1m'
                raise LineError(node, f'"{key}" takes {forms}, not "{text}"') from None
        return tuple(sorted(times))

    time = {"type": "string", "pattern": r"\d([:.]\d\d| ?[AaPp][Mm])"}
    return Field(read, {"anyOf": [*period.schema["anyOf"], time, {"type": "array", "items": time}]})


def _boolean(text: str) -> bool:
    if text.strip().lower() not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f'must be true or false, not "{text}"')
    return text.strip().lower() in ("true", "yes", "on")


def path(must_exist: bool = False) -> Field:
    def read(node: Node, key: str, state: ParseState) -> str:
        full = os.path.normpath(os.path.join(state.directory, os.path.expanduser(expanded(node, key, state))))
        if must_exist and state.strict and not (os.path.isfile(full) and os.access(full, os.R_OK)):
            raise LineError(node, f'"{key}" names {full}, which is not a readable file')
        return full

    return Field(read, {"type": "string"})


def many(field: Field) -> Field:
    """Return a field for a list. A single value is read as a list of one."""

    def read(node: Node, key: str, state: ParseState) -> tuple[Any, ...]:
        nodes = node.value if isinstance(node, SequenceNode) else [node]
        return tuple(field.read(each, key, state) for each in nodes if not is_empty(each))

    return Field(read, {"anyOf": [field.schema, {"type": "array", "items": field.schema}, {"type": "null"}]})


def entries(node: Node, key: str) -> dict[str, tuple[Node, Node]]:
    """Return a mapping's key and value nodes by name, with YAML's merge keys (<<) applied."""
    if not isinstance(node, MappingNode):
        raise LineError(node, f'"{key}" must hold "key: value" lines, with a space after each colon')
    merged: dict[str, tuple[Node, Node]] = {}
    own: dict[str, tuple[Node, Node]] = {}
    for name_node, value in node.value:
        name = written(name_node, key)
        if name == "<<":
            for other in reversed(value.value if isinstance(value, SequenceNode) else [value]):
                merged |= entries(other, key)
        elif name in own:
            raise LineError(name_node, f'"{name}" is repeated; merge it with the one on line {line_of(own[name][0])}')
        else:
            own[name] = (name_node, value)
    return merged | own


def table(field: Field) -> Field:
    """Return a field for a mapping whose keys the user chooses."""

    def read(node: Node, key: str, state: ParseState) -> tuple[tuple[str, Any], ...]:
        return tuple((name, field.read(value, name, state)) for name, (_, value) in entries(node, key).items())

    return Field(read, {"type": "object", "additionalProperties": field.schema})


def record(keys: dict[str, Field], build: Callable[..., Any] = dict, required: tuple[str, ...] = ()) -> Field:
    """Return a field for a mapping with fixed keys. `build` raises ValueError if the values do not go together."""

    def read(node: Node, key: str, state: ParseState) -> Any:
        values = {}
        for name, (name_node, value) in entries(node, key).items():
            if name not in keys:
                # Without the space, "key:value" is read as one key, and the value may be a secret.
                shown, colon, _ = name.partition(":")
                advice = "put a space after the colon" if colon else suggestion(name, keys)
                raise LineError(name_node, f'unknown key "{shown}" in {key}; {advice}')
            if not is_empty(value):
                values[name] = keys[name].read(value, name, state)
        for name in required:
            if values.get(name, "") == "":
                raise LineError(node, f'{key} needs a value for "{name}"')
        try:
            return build(**values)
        except ValueError as error:
            raise LineError(node, str(error)) from None

    properties = {name: field.schema for name, field in keys.items()}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return Field(read, schema | ({"required": list(required)} if required else {}))


def switch(mapping: Field, default: object) -> Field:
    """Return a field for something that is false, true with the `default` settings, or a mapping of settings."""

    def read(node: Node, key: str, state: ParseState) -> Any:
        if isinstance(node, ScalarNode):
            return default if BOOLEAN.read(node, key, state) else None
        return mapping.read(node, key, state)

    return Field(read, {"anyOf": [BOOLEAN.schema, mapping.schema]})


def _command(node: Node, key: str, state: ParseState) -> tuple[str, ...]:
    if isinstance(node, SequenceNode):
        return tuple(expanded(word, key, state, secret=True) for word in node.value)
    # Variables are left for the shell to fill in, because it never runs their values as code.
    return ("/bin/sh", "-c", written(node, key))


TEXT = scalar(str.strip, TEXT_SCHEMA)
SECRET = scalar(str, TEXT_SCHEMA, secret=True)
BOOLEAN = scalar(_boolean, {"type": "boolean"})
COMMAND = Field(_command, many(TEXT).schema)
