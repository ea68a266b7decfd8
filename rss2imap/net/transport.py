"""Sends one request through urllib3, on a kept connection or a new one."""

import http.client
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from urllib3 import HTTPResponse
from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig, port_by_scheme
from urllib3.exceptions import ProxyError

from rss2imap.net import proxies
from rss2imap.net import session as kept
from rss2imap.net.guard import Connect, DeadlineConnection
from rss2imap.net.socks_proxy import SocksProxy

# These are the ways in which a kept connection fails if the server has just closed it.
_STALE = (ConnectionError, ssl.SSLError, http.client.BadStatusLine)
_tls_lock = threading.Lock()


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None = None


class Route(NamedTuple):
    """All that is checked when a connection is made. Only requests that agree on all of it may share one."""

    scheme: str
    host: str
    port: int
    proxy: str
    ca_file: str
    public_only: bool

    def has_http_proxy(self) -> bool:
        return bool(self.proxy) and not proxies.is_socks(self.proxy)


class _FinalResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        """The inherited method reads past "100 Continue" only, and takes "103 Early Hints" for the answer."""
        super().begin()
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()


class Connection(HTTPConnection):
    response_class = _FinalResponse
    auto_open = False  # Only `open` may connect, since it is given the guard.
    is_private = False  # It leads to a private address, and not through a proxy.

    def open(self, make_socket: Connect) -> None:
        self._make_socket = make_socket
        self.connect()

    def _new_conn(self) -> socket.socket:
        return self._make_socket(self.host, self.port)


class _SecureConnection(Connection, HTTPSConnection):
    pass


@contextmanager
def exchange(request: Request, proxy: str, ca_file: str, guard: DeadlineConnection) -> Iterator[HTTPResponse]:
    """Yields the answer with its body unread. The connection is kept only if the caller reads all of the body."""
    parts = urlsplit(request.url)
    port = parts.port or port_by_scheme[parts.scheme]
    route = Route(parts.scheme, parts.hostname or "", port, proxy, ca_file, guard.public_only)
    if route.has_http_proxy():
        guard.check_for_proxy(route.host)
        guard.public_only = False  # The proxy itself is the user's choice.
    # A POST that fails on a kept connection may have been carried out, so it always gets a connection of its own.
    may_share = request.method == "GET" and kept.is_keeping()
    if not may_share:
        request = request._replace(headers=request.headers | {"Connection": "close"})
    with guard:
        connection, answer = (may_share and _on_kept(request, route, guard)) or _on_new(request, route, guard)
        guard.reached_private = connection.is_private
        try:
            with closing(answer):
                yield answer
                is_whole = answer.length_remaining == 0 or answer.isclosed()
            guard.time_left()  # A body that was cut at the deadline can look complete.
        except BaseException:
            connection.close()
            raise
    # By now the watchdog has let go, so this request's deadline cannot cut the next one.
    if may_share and is_whole and not connection.is_closed:
        kept.keep(route, connection)
    else:
        connection.close()


def _on_kept(request: Request, route: Route, guard: DeadlineConnection) -> tuple[Connection, HTTPResponse] | None:
    """Returns None if no connection is kept, or if the server has given it up."""
    if not (connection := kept.take(route)):
        return None
    try:
        if connection.is_connected:
            guard.watch(connection.sock)
            answer = _send(request, route, connection, guard)
            if answer.status != http.HTTPStatus.REQUEST_TIMEOUT:  # Some servers say this as they hang up.
                return connection, answer
            answer.close()
    except _STALE:
        pass
    except BaseException:
        connection.close()
        raise
    connection.close()
    return None


def _on_new(request: Request, route: Route, guard: DeadlineConnection) -> tuple[Connection, HTTPResponse]:
    guard.time_left()
    make_socket = SocksProxy(route.proxy, guard).connect if proxies.is_socks(route.proxy) else guard.connect
    connection = _through_http_proxy(route) if route.has_http_proxy() else _direct(route)
    try:
        connection.open(make_socket)
        connection.is_private = guard.reached_private and not route.proxy
        return connection, _send(request, route, connection, guard)
    except BaseException as error:
        is_proxys_fault = route.has_http_proxy() and not connection.has_connected_to_proxy
        connection.close()
        if is_proxys_fault and isinstance(error, OSError):
            raise ProxyError("the proxy failed", error) from error
        raise


def _direct(route: Route) -> Connection:
    if route.scheme == "http":
        return Connection(route.host, route.port)
    return _SecureConnection(route.host, route.port, ssl_context=_https_context(route.ca_file))


def _through_http_proxy(route: Route) -> Connection:
    proxy = proxies.http_proxy(route.proxy)
    scheme, host = str(proxy.scheme), str(proxy.host).strip("[]")
    port = proxy.port or port_by_scheme[scheme]
    if route.scheme == scheme == "http":
        return Connection(host, port, proxy=proxy)
    context = _https_context(route.ca_file)
    if route.scheme == "http":
        return _SecureConnection(host, port, proxy=proxy, ssl_context=context)
    # In a tunnel, ca_file is for the site, and the proxy's own certificate is checked against the system's.
    settings = ProxyConfig(_https_context("") if scheme == "https" else None, False, None, None)
    connection = _SecureConnection(host, port, proxy=proxy, proxy_config=settings, ssl_context=context)
    connection.set_tunnel(route.host, route.port, proxies.login_headers(proxy), scheme)
    return connection


def _send(request: Request, route: Route, connection: Connection, guard: DeadlineConnection) -> HTTPResponse:
    parts, headers = urlsplit(request.url), request.headers
    target = parts.path + (f"?{parts.query}" if parts.query else "")
    if connection.proxy and route.scheme == "http":
        target, headers = f"http://{parts.netloc}{target}", headers | proxies.login_headers(connection.proxy)
    connection.timeout = guard.time_left()
    # A server may refuse a request and hang up before it has read all of it. Its answer can still be read.
    with suppress(BrokenPipeError, ConnectionResetError):
        connection.request(request.method, target, request.body, headers, preload_content=False, decode_content=False)
    return connection.getresponse()


def _https_context(ca_file: str) -> ssl.SSLContext:
    """Requests share a context, because loading the certificates costs far more than a request."""
    with _tls_lock:
        return _cached_context(ca_file)


@cache
def _cached_context(ca_file: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file or None)
