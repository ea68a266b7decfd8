"""The init command."""

import getpass
import os
import re
import shlex
import sys
from argparse import Namespace
from typing import Any

from rss2imap.cli.terminal import ask, complain, home_relative, is_interactive, say
from rss2imap.config import save
from rss2imap.config.edit import literal
from rss2imap.config.load import config_path, parse
from rss2imap.config.starter import PROVIDERS, Provider, provider_of, starter_rules
from rss2imap.errors import Cause, ConfigError, Error, UsageError
from rss2imap.mailboxes.connect import open_mailbox

_MAILDIR = "~/Maildir"
_CONTROL_QUESTION = "Make folders in which you can subscribe, unsubscribe and save pages from your mail app?"
_USER_QUESTION = "Mail address or IMAP user (none for a local Maildir):"


def init(arguments: Namespace) -> int:
    file = arguments.config
    save.refuse_to_overwrite(file)
    account: dict[str, Any] = {}
    while True:
        account = _account(arguments, account.get("imap", {}))
        text = starter_rules(account, default_database(file))
        try:
            config = parse(text, file, os.environ, strict=not arguments.no_login)
            if config.imap and not arguments.no_login:
                open_mailbox(config).close()
                say(f"Logged in to {config.imap.host}.")
            break
        except Error as error:
            problem = _in_terms_of_flags(error)
            if not is_interactive():
                kind = UsageError if isinstance(error, UsageError) else Error
                raise kind(f"{problem}. Nothing was written.") from None
            complain(problem)
            if not ask("Try again?", "yes").lower().startswith("y"):
                return error.exit_status
    if arguments.control or (is_interactive() and ask(_CONTROL_QUESTION, "no").lower().startswith("y")):
        text = starter_rules(account | {"control": True}, default_database(file))
    save.create(file, text)
    command = shlex.join([*_program(), *([] if _is_default(file) else ["-c", file])])
    where = f"the Maildir {home_relative(config.maildir)}" if config.maildir else "that account"
    say(f"Wrote {home_relative(file)}; mail will go to {where}.\n")
    say('Next, "rss2imap add ADDRESS" or "rss2imap import FILE", then "rss2imap run".')
    say('To keep it running, use "rss2imap watch", or add this line with "crontab -e":\n')
    say(f"  */5 * * * * {command} -q run")
    if arguments.password_env:
        say(f"\nSet {arguments.password_env} in the crontab too.")
    return 0


def _in_terms_of_flags(error: Error) -> str:
    """There is no rules.yaml yet, so the advice must name this command's flags, and not keys or lines."""
    if isinstance(error, ConfigError):
        return error.mistake
    match error.cause:
        case Cause.CERTIFICATE:
            return f"{error.problem}; for a private authority, start again with --ca-file"
        case Cause.TLS:
            return f"{error}; --security chooses between tls, starttls and none"
    return str(error)


def default_database(file: str) -> str:
    """Data does not belong in ~/.config. Returns "" for a file elsewhere, whose database can lie beside it."""
    if file != config_path(None, {"XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", "")}):
        return ""
    return os.path.join(os.environ.get("XDG_DATA_HOME") or "~/.local/share", "rss2imap", "rules.db")


def _is_default(file: str) -> bool:
    return file == config_path(None, {})  # cron has none of the variables


def _program() -> list[str]:
    script = os.path.abspath(sys.argv[0])
    return [script] if os.path.basename(script) == "rss2imap" else [sys.executable, "-m", "rss2imap"]


def _account(arguments: Namespace, last: dict[str, Any]) -> dict[str, Any]:
    """`last` is what was tried before, and gives the default answers."""
    asking = is_interactive()
    if arguments.maildir:
        return {"maildir": _path(arguments.maildir)}
    user = arguments.user or (ask(_USER_QUESTION, last.get("user", "")) if asking else "")
    if not user:
        if arguments.host or arguments.provider:
            raise UsageError("give the account's login with --user")
        return {"maildir": _path(ask("Maildir:", _MAILDIR) if asking else _MAILDIR)}
    provider = PROVIDERS.get(arguments.provider) or (None if arguments.host else provider_of(user))
    server = arguments.host or (provider.host if provider else "")
    if not server:
        if not asking:
            raise UsageError("give the IMAP server with --host, or a known one with --provider")
        guess = ":".join(str(last[key]) for key in ("host", "port") if key in last)
        guess = guess or (f"imap.{user.partition('@')[2]}" if "@" in user else "")
        server = ask(f"IMAP server, as host or host:port, or one of {', '.join(PROVIDERS)}:", guess)
        provider = PROVIDERS.get(server.lower())
        server = provider.host if provider else server
    with_port = re.fullmatch(r"([^:]+):([0-9]{1,5})", server)
    host, port = (with_port[1], int(with_port[2])) if with_port else (server, arguments.port)
    security = arguments.security or ("starttls" if port == 143 else None)
    ca_file = arguments.ca_file and _path(arguments.ca_file)
    imap = {"host": host, "port": port, "security": security, "ca_file": ca_file, "user": literal(user)}
    return {"imap": {key: value for key, value in imap.items() if value} | _secret(arguments, provider)}


def _secret(arguments: Namespace, provider: Provider | None) -> dict[str, str]:
    if (
        provider
        and provider.needs_token
        and (arguments.password_command or arguments.password_env or arguments.password_stdin)
    ):
        raise UsageError(f"{provider.advice} Name it with --token-command")
    if arguments.password_env and not re.fullmatch(r"\w+", arguments.password_env):
        raise UsageError("--password-env takes the name of a variable, not the password")
    if arguments.password_command:
        return {"password_command": arguments.password_command}
    if arguments.token_command:
        return {"token_command": arguments.token_command}
    if arguments.password_env:
        return {"password": f"${{{arguments.password_env}}}"}
    if arguments.password_stdin:
        return {"password": literal(sys.stdin.readline().rstrip("\r\n"))}
    if not is_interactive():
        flags = "give --password-stdin, --password-env, --password-command or --token-command"
        raise UsageError(f"{flags}. {provider.advice}" if provider else flags)
    if provider:
        say(provider.advice)
    if provider and provider.needs_token:
        return {"token_command": ask("Command that prints a token:")}
    try:
        return {"password": literal(getpass.getpass("Password (kept in a file that only you can read): "))}
    except EOFError:
        raise KeyboardInterrupt from None


def _path(typed: str) -> str:
    return literal(typed if typed.startswith("~") else os.path.abspath(typed))
