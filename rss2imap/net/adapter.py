"""Fits the guard into requests: an adapter whose connections get their sockets from the guard of the request."""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies
from weakref import WeakSet

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from requests.exceptions import InvalidProxyURL
from urllib3 import HTTPConnectionPool, PoolManager, ProxyManager, make_headers
from urllib3.connection import HTTPConnection, HTTPSConnection

from rss2imap.net.guard import Guard
from rss2imap.urls import is_web

MAX_POOLS = 64
_IDLE_PER_POOL = 4
# A router may forget a quiet connection without telling either end, and a request on it would then time out.
MAX_IDLE_SECONDS = 15

# Neither requests nor urllib3 hands an argument down to the connection, so the guard travels beside the call.
current_guard: ContextVar[Guard] = ContextVar("current_guard")
_tls_lock = threading.Lock()


class _Route(NamedTuple):
    """All that is checked when a connection is made. Only requests that agree on all of it may share one."""

    origin: str
    http_proxy: str
    socks_proxy: str
    ca_file: str
    public_only: bool


class GuardedAdapter(HTTPAdapter):
    """Keeps a pool of connections for each of the latest routes. A pool that drops out closes its connections."""

    def __init__(self) -> None:
        super().__init__()
        self.system_proxies = getproxies()
        self._lock = threading.Lock()
        self._pool_for = lru_cache(MAX_POOLS)(_new_pool)
        self._pools: WeakSet[HTTPConnectionPool] = WeakSet()

    def get_connection_with_tls_context(
        self,
        request: PreparedRequest,
        verify: bool | str | None,
        proxies: Mapping[str, str] | None = None,
        cert: object = None,
    ) -> HTTPConnectionPool:
        guard, parts = current_guard.get(), urlsplit(str(request.url))
        ca_file = verify if isinstance(verify, str) else ""
        origin = f"{parts.scheme}://{parts.netloc}"
        with self._lock:
            pool = self._pool_for(_Route(origin, guard.http_proxy, guard.socks_proxy, ca_file, guard.public_only))
            self._pools.add(pool)
        return pool

    def cert_verify(self, conn: object, url: str, verify: object, cert: object) -> None:
        """The pool's context checks certificates. The inherited method would load a bundle for every connection."""

    def close(self) -> None:
        with self._lock:
            self._pool_for.cache_clear()
            for pool in self._pools:
                pool.close()


class _FinalResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        """The inherited method reads past "100 Continue" only, and takes "103 Early Hints" for the answer."""
        super().begin()
        while self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()
        if self.length == 0:
            self.close()  # Nothing is left to read, even if a 304 claims to be chunked.


class _Connection(HTTPConnection):
    response_class = _FinalResponse
    _guard: Guard  # of the latest request
    _last_used = 0.0

    def _new_conn(self) -> socket.socket:
        self._guard = current_guard.get()
        return self._guard.connect(self.host, self.port)

    def request(self, *arguments: Any, **options: Any) -> None:
        guard = current_guard.get()
        if not self.is_closed and guard is not self._guard:
            guard.take_over(self.sock, self._guard)
            self._guard = guard
        self._last_used = time.monotonic()
        super().request(*arguments, **options)

    @property
    def is_connected(self) -> bool:
        """The pool asks this before it hands a connection out again."""
        return time.monotonic() - self._last_used < MAX_IDLE_SECONDS and super().is_connected


class _SecureConnection(_Connection, HTTPSConnection):
    pass


def _new_pool(route: _Route) -> HTTPConnectionPool:
    if route.http_proxy and not is_web(route.http_proxy):
        raise InvalidProxyURL  # For a proxy without a host, urllib3 would connect to the site itself.
    is_secure, is_proxy_secure = route.origin.startswith("https:"), urlsplit(route.http_proxy).scheme == "https"
    context = _tls_context(route.ca_file) if is_secure or is_proxy_secure else None
    manager = PoolManager(maxsize=_IDLE_PER_POOL, ssl_context=context)
    if route.http_proxy:
        manager = ProxyManager(
            route.http_proxy,
            maxsize=_IDLE_PER_POOL,
            ssl_context=context,
            proxy_headers=_login_headers(route.http_proxy),
            # In a tunnel, ca_file is for the site, and the proxy's own certificate is checked against the system's.
            proxy_ssl_context=_tls_context("") if is_secure and is_proxy_secure else context,
        )
    pool = manager.connection_from_url(route.origin)
    pool.ConnectionCls = _SecureConnection if pool.scheme == "https" else _Connection
    return pool


def _login_headers(proxy: str) -> dict[str, str]:
    """requests would send no login for a user without a password."""
    parts = urlsplit(proxy)
    if not parts.username:
        return {}
    return make_headers(proxy_basic_auth=f"{unquote(parts.username)}:{unquote(parts.password or '')}")


def _tls_context(ca_file: str) -> ssl.SSLContext:
    """Requests share a context, because loading the certificates costs far more than a request."""
    with _tls_lock:
        return _load_tls_context(ca_file)


@cache
def _load_tls_context(ca_file: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file or None)
