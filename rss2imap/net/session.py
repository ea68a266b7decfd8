"""Sessions of requests. Each lasts for one chain of redirects, and those of one pass share their connections."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from http import HTTPStatus
from urllib.parse import urlsplit

import requests
from requests.utils import select_proxy, should_bypass_proxies

from rss2imap.net.adapter import GuardedAdapter, current_guard
from rss2imap.net.guard import Guard

# A site's malformed cookie would print a traceback, and cron would mail it after every run.
warnings.filterwarnings("ignore", "http.cookiejar bug")

_shared_adapter: GuardedAdapter | None = None


class GuardedSession(requests.Session):
    """Sends only the headers that it is given and the cookies that it has been sent, and follows no redirect."""

    def __init__(self, adapter: GuardedAdapter) -> None:
        super().__init__()
        self.trust_env = False  # A login from .netrc would replace ours, and go to any host.
        self.headers.clear()
        self.mount("http://", adapter)
        self.mount("https://", adapter)
        self._system_proxies = adapter.system_proxies

    def system_proxy_for(self, url: str) -> str:
        proxy = select_proxy(url, self._system_proxies)
        if not proxy or should_bypass_proxies(url, no_proxy=None):
            return ""
        return proxy if "://" in proxy else f"http://{proxy}"

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when it does not follow a redirect, requests would read its body, which may be of any size."""

    @contextmanager
    def exchange(self, request: requests.PreparedRequest, guard: Guard, ca_file: str) -> Iterator[requests.Response]:
        """Yields the answer with its body unread. The connection is kept only if the caller reads all of the body."""
        if guard.http_proxy:
            guard.check_for_proxy(urlsplit(str(request.url)).hostname or "")
        token = current_guard.set(guard)
        try:
            with guard, self._answer(request, guard, ca_file) as answer:
                yield answer
                guard.time_left()  # A body that was cut at the deadline can look complete.
                if answer.raw.isclosed():
                    answer.raw.release_conn()
        finally:
            current_guard.reset(token)

    def _answer(self, request: requests.PreparedRequest, guard: Guard, ca_file: str) -> requests.Response:
        """Sends the request again if it went out on a kept connection that the server had just given up."""
        proxies = {"all": guard.http_proxy} if guard.http_proxy else {}
        while True:
            guard.is_reusing = False
            try:
                answer = self.send(
                    request, stream=True, timeout=guard.time_left(), verify=ca_file or True, proxies=proxies
                )
            except requests.ConnectionError:
                if guard.is_reusing:
                    continue
                raise
            # Some servers answer 408 as they hang up.
            if not (guard.is_reusing and answer.status_code == HTTPStatus.REQUEST_TIMEOUT):
                return answer
            answer.close()


@contextmanager
def reusing_connections() -> Iterator[None]:
    """Outside this block, connections are closed when their session ends."""
    global _shared_adapter
    outer = _shared_adapter
    with closing(GuardedAdapter()) as _shared_adapter:
        try:
            yield
        finally:
            _shared_adapter = outer


@contextmanager
def new_session(*, share_connections: bool) -> Iterator[GuardedSession]:
    shared = _shared_adapter if share_connections else None
    with nullcontext(shared) if shared else closing(GuardedAdapter()) as adapter:
        yield GuardedSession(adapter)
