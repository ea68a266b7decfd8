"""Feed addresses as people type them, and as they may be shown."""

import re
from urllib.parse import urlsplit

_USERINFO = re.compile(r"(?<=://)([^/?#:]*)(?::([^/?#]*))?@")
_SECRET_PARAMETER = re.compile(
    r"([?&](?:[\w-]*(?:token|secret|passw(?:or)?d|api[_-]?key|passkey|signature|[_-]key)|key|auth|private|pass|pw|sig)=)"
    r"(?!\$\{)([^&#]+)",
    re.I,
)


def is_web(address: str) -> bool:
    """Whether this is a usable http or https address."""
    try:
        parts = urlsplit(address)
        return (
            parts.scheme in ("http", "https") and bool(re.fullmatch(r"\S+", parts.hostname or "")) and parts.port != 0
        )
    except ValueError:
        return False


def without_feed_scheme(address: str) -> str:
    """Browsers and podcast directories hand over feed://host/ and feed:https://host/."""
    address = re.sub(r"^feed:(?://)?(?=https?:)", "", address.strip(), flags=re.I)
    return re.sub(r"^(?:feed|itpc|pcast)://", "http://", address, flags=re.I)


def without_password(address: str) -> str:
    return _USERINFO.sub(r"\1@", address, count=1)


def without_login(address: str) -> str:
    return _USERINFO.sub("", address, count=1)


def public(address: str) -> str:
    return _SECRET_PARAMETER.sub(r"\1***", without_login(address))


def secrets_in(address: str) -> list[str]:
    login = _USERINFO.search(address)
    return [value for _, value in _SECRET_PARAMETER.findall(address)] + ([login[2]] if login and login[2] else [])
