"""Connections that are kept between requests."""

import time
from contextlib import closing, suppress

import pytest
import trustme

from rss2imap.config.settings import Http
from rss2imap.errors import Error
from rss2imap.net import adapter, client
from rss2imap.net.session import reusing_connections
from tests.support.gateway import eventually
from tests.support.socks import socks_proxy
from tests.support.web import Web, replying, tunnel


@pytest.fixture
def web():
    with closing(Web(keep_alive=True)) as web, reusing_connections():
        yield web


@pytest.fixture
def secure(web, tmp_path):
    """Gives a server with TLS, and the file of its authority."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with closing(Web(authority, keep_alive=True)) as server:
        yield server, str(tmp_path / "ca.pem")


def get(url, home=None, **options):
    return client.get(url, Http(**options), home or url, 1 << 20)


def hang_up(request):
    request.close_connection = True


def chunked(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n")


def test_whole_answers_of_every_kind_share_a_connection(web):
    chunked_304 = replying(304, Transfer_Encoding="chunked")
    pages = [b"hello", 304, chunked, 404, replying(302, Location="/0"), chunked_304, b""]
    responses = [get(web.serve(f"/{number}", page)) for number, page in enumerate(pages)]
    assert [each.read() for each in responses] == [b"hello", b"", b"hi", b"", b"hello", b"", b""]
    assert all(each.is_private for each in responses)
    assert len(web.connections) == 1


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(replying(404, b"Not here"), id="an error's body is not read"),
        pytest.param(replying(200, bytes(2 << 20)), id="too large"),
        pytest.param(replying(200, b"not gzip" * 10_000, Content_Encoding="gzip"), id="damaged"),
        pytest.param(replying(200, b"bye", Connection="close"), id="the server closes"),
    ],
)
def test_a_connection_in_doubt_is_not_used_again(web, page):
    with suppress(Error):
        get(web.serve("/first", page)).read()
    assert get(web.serve("/second", b"hello")).read() == b"hello"
    assert len(web.connections) == 2


@pytest.mark.parametrize("farewell", [pytest.param(hang_up, id="silently"), pytest.param(replying(408), id="with 408")])
def test_a_get_is_sent_once_more_if_the_server_gives_up_the_connection(web, farewell):
    answers = iter([replying(200, b"one"), farewell, replying(200, b"two")])
    url = web.serve("/", lambda request: next(answers)(request))
    assert [get(url).read(), get(url).read()] == [b"one", b"two"]
    with pytest.raises(Error, match="closed the connection"):
        get(web.serve("/never", hang_up))
    assert len(web.seen("/never")) == 2


def test_a_post_has_its_own_connection_and_is_never_repeated(web):
    get(web.serve("/", b"hello")).read()
    with pytest.raises(Error, match="closed the connection"):
        client.post(web.serve("/hook", hang_up), b"{}", Http())
    assert (len(web.seen("/hook")), len(web.connections)) == (1, 2)


def test_a_connection_to_a_private_feed_serves_no_stranger(web):
    url, other_feed = web.serve("/", b"secret"), web.serve("/other", b"", host=2)
    get(url).read()
    with pytest.raises(Error, match="private address"):
        get(url, other_feed)
    with pytest.raises(Error, match="private address"):
        get(url, public_only=True)
    assert len(web.requests) == 1


def test_credentials_do_not_stay_with_the_connection(web):
    url = web.serve("/", lambda request: request.reply(200, request.headers.get("Authorization", "none").encode()))
    assert [get(url, user="me", password="pw").read(), get(url).read()] == [b"Basic bWU6cHc=", b"none"]
    assert len(web.connections) == 1


def test_the_authority_and_the_proxy_hold_for_each_request(secure):
    server, ca_file = secure
    url = server.serve("/", b"hello")
    assert get(url, ca_file=ca_file).read() == get(url, ca_file=ca_file).read()
    assert len(server.connections) == 1
    with pytest.raises(Error, match="certificate"):
        get(url)
    with socks_proxy() as (proxy, targets), reusing_connections():
        for _ in range(2):
            assert get(url, ca_file=ca_file, proxy=f"socks5://{proxy}").read() == b"hello"
    assert len(targets) == 1


def test_a_tunnel_is_kept_and_only_the_proxy_sees_its_login(web, secure):
    server, ca_file = secure
    url = server.serve("/", b"hello")
    target = url.removeprefix("https://").removesuffix("/")
    proxy = web.serve(target, tunnel).removesuffix(target).replace("://", "://me:p%77@")
    assert [get(url, ca_file=ca_file, proxy=proxy).read() for _ in range(2)] == [b"hello"] * 2
    assert [request.headers["Proxy-Authorization"] for request in web.requests] == ["Basic bWU6cHc="]
    assert [request.headers["Proxy-Authorization"] for request in server.requests] == [None, None]
    web.serve(target, 407)
    with pytest.raises(Error, match="the proxy failed"):
        get(url, proxy=proxy)


def test_each_request_on_a_connection_has_its_own_deadline(secure):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(600):
            request.wfile.write(b"x")
            time.sleep(0.05)
        request.finished = True

    server, ca_file = secure
    get(server.serve("/", b""), ca_file=ca_file).read()
    with pytest.raises(Error, match="timeout"):
        get(server.serve("/drip", drip), ca_file=ca_file, timeout=0.5)
    assert not hasattr(server.requests[-1], "finished")
    assert len(server.connections) == 1


def test_many_hosts_leave_few_connections_open(web):
    for host in range(1, 101):
        get(web.serve("/", b"hello", host)).read()
    eventually(lambda: [each.fileno() >= 0 for each in web.connections] == [False] * 36 + [True] * 64)


def test_a_connection_that_was_quiet_for_long_is_not_trusted(web, monkeypatch):
    url = web.serve("/", b"hello")
    get(url).read()
    monkeypatch.setattr(adapter, "MAX_IDLE_SECONDS", 0)
    assert get(url).read() == b"hello"
    assert len(web.connections) == 2


def test_a_connection_that_the_server_has_closed_fails_no_request(secure):
    server, ca_file = secure
    url = server.serve("/", lambda request: (request.reply(200, b"hello"), hang_up(request)))
    assert [get(url, ca_file=ca_file).read() for _ in range(20)] == [b"hello"] * 20


def test_cookies_end_with_their_chain_of_redirects(web):
    web.serve("/feed", replying(200, Set_Cookie="late=1"))
    url = web.serve("/", replying(302, Location="/feed", Set_Cookie="early=1"))
    for _ in range(2):
        get(url).read()
    assert [request.headers["Cookie"] for request in web.requests] == [None, "early=1"] * 2
    assert len(web.connections) == 1
