"""Finds rules.yaml and reads it into a Config, or says on which line it is wrong."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import yaml

from rss2imap.config import fields, logins, schema
from rss2imap.config.fields import LineError, ParseState
from rss2imap.config.settings import DEFAULT_ROOT, Config, Feed, Output, Postgres, guarded_http
from rss2imap.errors import ConfigError, UsageError
from rss2imap.model import MAIL

MAX_BYTES = 8 << 20
MAX_VALUES = 300_000  # keys, values, lists and mappings, with each alias counted as all that it stands for
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def config_path(option: str | None, environment: Mapping[str, str]) -> str:
    """The working directory is never searched, since the file can name commands to run."""
    home = environment.get("XDG_CONFIG_HOME", "")
    default = os.path.join(home if os.path.isabs(home) else "~/.config", "rss2imap", "rules.yaml")
    return os.path.abspath(os.path.expanduser(option or environment.get("RSS2IMAP_CONFIG") or default))


def load(file: str, strict: bool = True) -> Config:
    """Commands that contact nobody turn `strict` off, so that variables and files need not exist."""
    return parse(read_text(file), file, os.environ, strict)


def read_text(file: str) -> str:
    """Returns the file as it is, line ends and byte-order mark included."""
    try:
        with open(file, "rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise UsageError(f"{file} is too large: the limit is {MAX_BYTES >> 20} MiB")
        return raw.decode()
    except FileNotFoundError:
        raise UsageError(f'{file} does not exist; write it with "rss2imap init", or name another with -c') from None
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file}:{line}: this is not UTF-8 text; save the file with the UTF-8 encoding") from None


def compose(text: str, file: str) -> yaml.Node:
    text = text.removeprefix("\ufeff")
    try:
        _check_size(text, file)
        root: yaml.Node | None = yaml.compose(text, LOADER)
    except yaml.MarkedYAMLError as error:
        raise UsageError(f"{file}:{_explain(error, text.splitlines())}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise UsageError(f"{file}:{line}: a control character; remove it, and save the file as UTF-8") from None
    if root is None:
        raise UsageError(f'{file} is empty; remove it and run "rss2imap init"')
    return root


class _Size(NamedTuple):
    """How much a value holds, with its aliases written out."""

    values: int
    characters: int
    depth: int


def _check_size(text: str, file: str) -> None:
    """A few aliases can stand for billions of values, and the composer recurses in C. So this comes first."""
    values = characters = 0
    anchors: dict[str | None, _Size] = {}
    starts: list[tuple[str | None, _Size]] = []  # for each open list or mapping, its anchor and the totals before it
    deepest = [0]  # the deepest level reached in the file, and in each of those
    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            if event.anchor:
                anchors[event.anchor] = _Size(1, len(event.value), 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            starts.append((event.anchor, _Size(values, characters, len(starts))))
            deepest.append(len(starts))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, start), reached = starts.pop(), deepest.pop()
            anchors[anchor] = _Size(values - start.values, characters - start.characters, reached - start.depth)
            deepest[-1] = max(deepest[-1], reached)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in starts):
                raise UsageError(f"{file}: an alias (*name) refers to itself; remove it")
            size = anchors.get(event.anchor, _Size(1, 0, 0))
            values, characters = values + size.values, characters + size.characters
            deepest[-1] = max(deepest[-1], len(starts) + size.depth)
        if deepest[-1] > fields.MAX_DEPTH:
            raise UsageError(f"{file} is nested more than {fields.MAX_DEPTH} levels deep")
        if values > MAX_VALUES or characters > MAX_BYTES:
            limit = f"{MAX_VALUES:,} keys and values, and {MAX_BYTES >> 20} MiB"
            raise UsageError(f"{file} is too large: the limit is {limit}, with each alias (*name) written out")


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> str:
    """Returns the line number and the likely mend. The line itself is never quoted, since it may hold a password."""
    marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    for number in [*marks, max(0, marks[0] - 1)]:
        line = "".join(lines[number : number + 1])
        if re.match(r" *\t|[ -]*-\t", line):
            return f"{number + 1}: a tab is used to indent; use spaces"
        if "\xa0" in line.partition("#")[0]:
            return f"{number + 1}: a no-break space, as pasted from a web page; use ordinary spaces"
        if line.startswith("```"):
            return f"{number + 1}: a code fence, as copied from a page; remove the line"
        if re.match(r" *https?://", line):
            return f'{number + 1}: start each feed with "- "'
        if (
            re.match(r" +\w+:", line)
            and re.match(r" *- +\S+$", lines[number - 1])
            and "mapping values" in str(error.problem)
        ):
            return f'{number}: a feed with options is written "- url: ADDRESS"'
    context = error.context or ""
    if "quoted" in context and "escape" in (error.problem or ""):
        return f"{marks[0] + 1}: a backslash inside double quotes; use single quotes"
    if "quoted" in context:
        return f"{marks[-1] + 1}: a quote is opened and never closed"
    if "flow" in context:
        return f"{marks[-1] + 1}: a bracket is not closed, or a value inside brackets needs quotes (any with ${{...}})"
    if "simple key" in context:
        return f'{marks[-1] + 1}: this line should read "key: value", with a space after the colon'
    problem = re.sub(r" '.*", "", error.problem or "not YAML")
    return f'{marks[0] + 1}: {problem}; check the indentation, and quote values that hold ": " or start with a symbol'


def parse(text: str, file: str, environment: Mapping[str, str], strict: bool = True) -> Config:
    root = compose(text, file)
    state = ParseState(os.path.dirname(file), environment, strict, [], [])
    try:
        values = schema.FILE.read(root, "the file", state)
        if ("imap" in values) == ("maildir" in values):
            raise LineError(root, 'say where mail goes with either "imap:" or "maildir:", not both')
        values["outputs"] = {name.lower(): output for name, output in values.get("outputs", ())}
        _check_outputs(root, values["outputs"], state)
    except LineError as mistake:
        raise ConfigError(file, mistake.line, str(mistake)) from None
    root_folder = values.get("root", DEFAULT_ROOT)
    built_in = Feed("", "", root=root_folder, folder=root_folder + "/{category}")
    login_hosts = values["login_hosts"] = values.get("defaults", {}).get("login_hosts")
    defaults = values["defaults"] = schema.feed_from(built_in, values.get("defaults", {}))
    values["feeds"] = tuple(_feed(feed, defaults, login_hosts) for feed in values.get("feeds", ()))
    if login_hosts is None:
        _check_login_has_one_host(values["feeds"], defaults, file)
    _check_feeds(values["feeds"], file)
    values.setdefault("database", os.path.splitext(file)[0] + ".db")
    return Config(file=file, directory=state.directory, secrets=tuple(set(state.secrets) - {""}), **values)


def _feed(values: dict[str, Any], defaults: Feed, login_hosts: tuple[str, ...] | None) -> Feed:
    if values.get("guarded"):
        # A feed that a stranger's mail may have added must not inherit credentials, or the way into the home network.
        defaults = defaults._replace(http=guarded_http(defaults.http))
    elif login_hosts is not None and logins.host_in(values.get("url", "")) not in login_hosts:
        defaults = defaults._replace(http=logins.without_login(defaults.http))
    return schema.feed_from(defaults, values)


def _check_login_has_one_host(feeds: tuple[Feed, ...], defaults: Feed, file: str) -> None:
    """The file does not tell which of several hosts the login was written for, and which was added later."""
    known = [(host, feed) for host, feed in logins.hosts_sharing(defaults.http, feeds).items() if "${" not in host]
    if len(known) > 1:
        advice = 'list the hosts that it is for in "defaults", as in "login_hosts: [example.org]"'
        problem = 'the user, password or headers in "defaults" would go to a second host with this feed'
        raise ConfigError(file, known[1][1].line, f"{problem}; {advice}")


def _check_outputs(root: yaml.Node, outputs: dict[str, Output], state: ParseState) -> None:
    if MAIL in outputs:
        raise LineError(fields.entries(root, "")["outputs"][0], f'the output "{MAIL}" is built in; choose another name')
    for name, node, for_articles in state.outputs:
        if name != MAIL and name not in outputs:
            raise LineError(node, f'there is no output "{name}"; {fields.suggestion(name, [MAIL, *outputs])}')
        if isinstance(outputs.get(name), Postgres) and not for_articles:
            raise LineError(node, f'"{name}" takes articles only; name it in the "to" of a rule')


def _check_feeds(feeds: tuple[Feed, ...], file: str) -> None:
    lines: dict[str, int] = {}
    for feed in feeds:
        if feed.key in lines:
            raise ConfigError(file, feed.line, f"this feed is already on line {lines[feed.key]}; remove one of them")
        lines[feed.key] = feed.line
        if feed.polling.min_interval > feed.polling.max_interval:
            raise ConfigError(file, feed.line, '"min_interval" is longer than "max_interval"; change one of them')
