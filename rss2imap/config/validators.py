"""Fits pydantic to rules.yaml, in which every value is text and every mistake has a line.

The schemas are those of pydantic_core, the part of pydantic that validates. The rest of pydantic would add 12 MiB to
every run, so only json_schema.py imports it.
"""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic_core import CoreSchema, ValidationError
from pydantic_core import core_schema as core

from rss2imap.config.document import Entries, LineError, Value, as_entries, as_list, as_text, is_empty
from rss2imap.config.syntax import suggestion

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")
# An editor takes 007 for a number and "no" for a boolean, so it must allow those wherever text is wanted.
ANY_TEXT = core.union_schema([core.str_schema(), core.float_schema(), core.bool_schema()])


class Context(NamedTuple):
    """What the values of one file are read against, and what is noted while they are read."""

    directory: str
    environment: Mapping[str, str]
    strict: bool  # whether variables and files must exist
    secrets: list[str]
    outputs: list[tuple[str, int, bool]]  # each use of an output: its name, its line, and whether it gets articles

    def expanded(self, value: Value, secret: bool = False) -> str:
        """Return a single value with each ${NAME} filled in. With `secret`, what is filled in is noted as a secret."""

        def fill(match: re.Match[str]) -> str:
            escaped, name = match.groups()
            if escaped:
                return match[0][1:]
            if name not in self.environment and self.strict:
                advice = "export it (for cron, in the crontab)"
                raise LineError(value.line, f"the environment variable {name} is not set; {advice}")
            if secret:
                self.secrets.append(self.environment.get(name, ""))
            return self.environment.get(name, match[0])

        return _VARIABLE.sub(fill, as_text(value))

    def path(self, written: str) -> str:
        return os.path.join(self.directory, os.path.expanduser(written))


def custom(read: Callable[[Value, Context], object], shape: CoreSchema = ANY_TEXT) -> CoreSchema:
    """Return a schema that leaves the value to `read`. `shape` is what editors are told to expect.

    `read` raises LineError, or ValueError with the rest of a sentence that starts with the key's name.
    """

    def validate(value: Value, info: core.ValidationInfo[Context]) -> object:
        try:
            return read(value, info.context)
        except LineError:
            raise
        except ValueError as error:
            raise LineError(value.line, f'"{value.key}" {error}') from None

    return core.with_info_plain_validator_function(validate, json_schema_input_schema=shape)


def single(parse: Callable[[str], object], shape: CoreSchema = ANY_TEXT, secret: bool = False) -> CoreSchema:
    """Return a schema for a single value. `parse` gets its text, with the variables filled in."""

    def read(value: Value, context: Context) -> object:
        text = context.expanded(value, secret)
        if secret:
            context.secrets.append(text)
        try:
            return parse(text)
        except ValueError:
            if context.strict or shape is not ANY_TEXT or not _VARIABLE.search(text):
                raise
            return text  # An unset variable is an error only for the commands that need its value.

    return custom(read, shape)


def many(item: CoreSchema) -> CoreSchema:
    """Return a schema for a list, which becomes a tuple without the empty items. A single value is a list of one."""
    return core.no_info_before_validator_function(
        lambda value: [each for each in as_list(value) if not is_empty(each)],
        core.tuple_schema([item], variadic_item_index=0, fail_fast=True),
        json_schema_input_schema=core.union_schema([item, core.list_schema(item), core.none_schema()]),
    )


def table(item: CoreSchema) -> CoreSchema:
    """Return a schema for a mapping whose keys the user chooses, which becomes a tuple of pairs."""
    return core.no_info_wrap_validator_function(
        lambda value, validate: tuple(validate(as_entries(value)).items()),
        core.dict_schema(core.str_schema(), item, fail_fast=True),
    )


def record(
    keys: Mapping[str, CoreSchema], build: Callable[..., object] = dict, required: tuple[str, ...] = (), name: str = ""
) -> CoreSchema:
    """Return a schema for a mapping with fixed keys, whose values go to `build`. A key left empty counts as missing."""

    def read(value: Value, validate: core.ValidatorFunctionWrapHandler) -> object:
        entries = as_entries(value, name)
        for key in entries:
            if key not in keys:
                # Without the space, "key:value" is read as one key, and the value may be a secret.
                shown, colon, _ = key.partition(":")
                advice = "put a space after the colon" if colon else suggestion(key, keys)
                raise LineError(entries.key_lines[key], f'unknown key "{shown}" in {name or entries.key}; {advice}')
        values = validate(entries.holding({key: each for key, each in entries.items() if not is_empty(each)}))
        for key in required:
            if values[key] == "":
                raise _missing(entries, key)
        try:
            return build(**values)
        except ValueError as error:
            raise LineError(entries.line, str(error)) from None

    fields = {key: core.typed_dict_field(schema, required=key in required) for key, schema in keys.items()}
    return core.no_info_wrap_validator_function(read, core.typed_dict_schema(fields, extra_behavior="forbid"))


def by_kind(kind: type[Value], schema: CoreSchema, otherwise: CoreSchema) -> CoreSchema:
    """Return a schema for a value that can be written in two ways, such as an address alone or with options."""
    return core.tagged_union_schema({True: schema, False: otherwise}, lambda value: isinstance(value, kind))


def then(schema: CoreSchema, finish: Callable[[Any, Any], object]) -> CoreSchema:
    """Return a schema that gives `finish` what `schema` has made of a value, and the value as it was written."""
    return core.no_info_wrap_validator_function(lambda value, validate: finish(validate(value), value), schema)


def first_mistake(error: ValidationError) -> LineError:
    """pydantic's own messages are never shown, because they quote the value, which may be a secret."""
    found = error.errors()
    if mistakes := [each["ctx"]["error"] for each in found if each["type"] == "value_error"]:
        first: LineError = min(mistakes, key=lambda mistake: mistake.line)
        return first
    return _missing(found[0]["input"], str(found[0]["loc"][-1]))


def _missing(entries: Entries, key: str) -> LineError:
    return LineError(entries.line, f'{entries.key} needs a value for "{key}"')
