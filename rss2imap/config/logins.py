"""Keeps a login in `defaults` to the hosts that it was written for."""

import re
from collections.abc import Iterable

from rss2imap.config.settings import Feed, Http

# Any other header could carry a token or a session.
_HARMLESS_HEADER = re.compile(
    r"accept(?:-\w+)?|user-agent|referer|origin|from|dnt|cache-control|pragma|connection|priority|"
    r"upgrade-insecure-requests|sec-(?:fetch|ch|gpc)[\w-]*",
    re.I,
)
_HOST = re.compile(r"(?:\w+://)?(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]*)")


def without_login(http: Http) -> Http:
    headers = tuple((name, value) for name, value in http.headers if _HARMLESS_HEADER.fullmatch(name))
    return http._replace(user="", password="", headers=headers)


def hosts_sharing(defaults: Http, feeds: Iterable[Feed]) -> dict[str, Feed]:
    """Return the hosts that are sent any part of the login in `defaults`, each with its first such feed."""
    hosts: dict[str, Feed] = {}
    if login := _login(defaults):
        for feed in feeds:
            if feed.url and login & _login(feed.http):
                hosts.setdefault(host_in(feed.url), feed)
    return hosts


def _login(http: Http) -> set[tuple[str, str]]:
    parts = {("user", http.user), ("password", http.password), *http.headers} - set(without_login(http).headers)
    return {(name, value) for name, value in parts if value}


def has_login(http: Http) -> bool:
    return bool(_login(http))


def host_in(address: str) -> str:
    """Return the host of an address, or a bare host. A variable that is not set stays as it is written."""
    found = _HOST.match(address.strip())
    assert found
    return found[1] if "${" in found[1] else found[1].lower()
