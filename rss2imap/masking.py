"""Keeps the secrets in an address out of whatever is shown."""

import re

_USERINFO = re.compile(r"(?<=://)([^/?#:]*)(?::([^/?#]*))?@")
_SECRET_PARAMETER = re.compile(
    r"([?&](?:[\w-]*(?:token|secret|passw(?:or)?d|api[_-]?key|passkey|signature|[_-]key)|key|auth|private|pass|pw|sig)=)"
    r"(?!\$\{)([^&#]+)",
    re.I,
)


def without_password(address: str) -> str:
    return _USERINFO.sub(r"\1@", address, count=1)


def without_login(address: str) -> str:
    return _USERINFO.sub("", address, count=1)


def public(address: str) -> str:
    """Return the address without its login and with secret parameters masked, so that it is safe to show."""
    return _SECRET_PARAMETER.sub(r"\1***", without_login(address))


def secrets_in(address: str) -> list[str]:
    secrets = [value for _, value in _SECRET_PARAMETER.findall(address)]
    login = _USERINFO.search(address)
    if login and login[2]:
        secrets.append(login[2])
    return secrets
