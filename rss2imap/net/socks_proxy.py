"""Connections through a SOCKS proxy. PySocks does the handshake, and the deadline and the guard stay ours."""

import socket
from typing import Any
from urllib.parse import unquote, urlsplit

from rss2imap.errors import Cause, Error
from rss2imap.net.guard import DeadlineConnection
from rss2imap.urls import SOCKS_SCHEMES

_DEFAULT_PORT = 1080
_RESOLVED_BY_PROXY = ("socks5h", "socks4a")


class SocksProxy:
    def __init__(self, address: str, connection: DeadlineConnection) -> None:
        try:
            import socks
        except ImportError:
            raise Error('a SOCKS proxy needs the "socks" extra', 'see "Install" in the README') from None
        self._socks, self._proxy, self._connection = socks, urlsplit(address), connection
        if self._proxy.scheme not in SOCKS_SCHEMES or not self._proxy.hostname:
            raise Error("the proxy's address is not valid", "write it as socks5h://host:port")
        self._is_version_4 = self._proxy.scheme.startswith("socks4")

    def connect(self, host: str, port: int) -> socket.socket:
        failure = Error("the host has no IPv4 address, which a SOCKS4 proxy needs")
        proxy_addresses = self._proxy_addresses()
        for target in self._targets(host, port):
            for family, *_, address in proxy_addresses:
                try:
                    return self._tunnel(family, address, target, port)
                except self._socks.ProxyError as error:
                    failure = self._explained(error)
                    self._connection.time_left()
        raise failure

    def _proxy_addresses(self) -> list[Any]:
        """The proxy is the user's choice, so it may be private."""
        return self._connection.addresses_of(self._proxy.hostname or "", self._proxy.port or _DEFAULT_PORT)

    def _targets(self, host: str, port: int) -> list[str]:
        if self._proxy.scheme in _RESOLVED_BY_PROXY:
            self._connection.check_for_proxy(host)
            return [host]
        found = self._connection.resolve(host, port)
        return [address[0] for family, *_, address in found if family == socket.AF_INET or not self._is_version_4]

    def _tunnel(self, family: int, address: Any, target: str, port: int) -> socket.socket:
        version = self._socks.SOCKS4 if self._is_version_4 else self._socks.SOCKS5
        user, password = unquote(self._proxy.username or ""), unquote(self._proxy.password or "")
        with self._socks.socksocket(family) as tunnel:
            tunnel.set_proxy(version, *address[:2], rdns=True, username=user, password=password)
            self._connection.watch(tunnel)
            tunnel.settimeout(self._connection.time_left())
            tunnel.connect((target, port))
            connected = socket.socket(fileno=tunnel.detach())
        connected.settimeout(self._connection.time_left())
        return connected

    def _explained(self, failure: Any) -> Error:
        if isinstance(failure, self._socks.ProxyConnectionError):
            return Error("the proxy cannot be reached", "check its host and port", Cause.NO_ANSWER)
        match failure.socket_err or failure:
            case self._socks.SOCKS5AuthError():
                return Error("the proxy refused the login", "check the user and password in its address")
            case self._socks.SOCKS5Error(msg=reason) | self._socks.SOCKS4Error(msg=reason):
                return Error(f"the proxy could not connect ({reason})", cause=Cause.NO_ANSWER)
        return Error("the proxy did not answer in SOCKS", "check its port", Cause.NO_ANSWER)
