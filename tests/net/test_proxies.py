"""HTTP and HTTPS proxies, from the option and from the environment."""

import socket
import time
from contextlib import closing

import pytest
import trustme

from rss2imap.config.settings import Http
from rss2imap.errors import Error
from rss2imap.net import client
from rss2imap.net.session import reusing_connections
from tests.support.posts import post, rss
from tests.support.web import Web, tunnel

FEED = rss([post(1)])
SCHEMES = ["http", "https"]


@pytest.fixture
def ca_file(tmp_path):
    return str(tmp_path / "ca.pem")


@pytest.fixture
def start(ca_file):
    """Gives a function that starts a server for a scheme."""
    authority, servers = trustme.CA(), []
    authority.cert_pem.write_to_path(ca_file)

    def start(scheme):
        servers.append(Web(authority if scheme == "https" else None, keep_alive=True))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


def get(url, home=None, **options):
    return client.get(url, Http(**options), home or url, 1 << 20)


def proxy_to(url, proxy, page=None):
    """Makes `proxy` tunnel to an https address or answer for an http one, and returns its own address."""
    is_secure = url.startswith("https:")
    target = url.split("/")[2] if is_secure else url
    return proxy.serve(target, page or (tunnel if is_secure else FEED), host=3).removesuffix(target)


@pytest.mark.parametrize("proxy_scheme", SCHEMES)
@pytest.mark.parametrize("site_scheme", SCHEMES)
def test_a_feed_comes_through_a_proxy_with_a_login(gateway, start, ca_file, monkeypatch, site_scheme, proxy_scheme):
    site, proxy = start(site_scheme), start(proxy_scheme)
    url = site.serve("/feed", FEED)
    gateway.configure({"url": url, "proxy": proxy_to(url, proxy).replace("://", "://me:p%40ss@")})
    monkeypatch.setenv("SSL_CERT_FILE", ca_file)  # The system's certificates are read once, so it takes a new process.
    run = gateway.spawn("-q", "run")
    assert (run.communicate()[0], len(gateway.mail())) == ("", 1)
    assert [request.headers["Proxy-Authorization"] for request in proxy.requests] == ["Basic bWU6cEBzcw=="]
    assert [request.headers["Proxy-Authorization"] for request in site.requests] == [None] * (site_scheme == "https")


@pytest.mark.parametrize(
    ("scheme", "variable"), [("http", "http_proxy"), ("https", "HTTPS_PROXY"), ("http", "all_proxy")]
)
def test_the_environment_names_a_proxy_and_its_exceptions(start, ca_file, monkeypatch, scheme, variable):
    proxy, url = start("http"), start(scheme).serve("/feed", FEED)
    address = proxy_to(url, proxy)
    monkeypatch.setenv(variable, address.replace("http://", "token@"))
    with reusing_connections():
        assert not get(url, ca_file=ca_file).is_private
        assert [request.headers["Proxy-Authorization"] for request in proxy.requests] == ["Basic dG9rZW46"]
        monkeypatch.setenv("no_proxy", "example.org,127.0.0.0/8")
        assert get(url, ca_file=ca_file).is_private
        assert len(proxy.requests) == 1
        assert get(url, ca_file=ca_file, proxy=address).read() == FEED
        assert len(proxy.requests) == 2


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_certificate_of_a_proxy_is_checked(start, ca_file, scheme):
    with closing(Web(trustme.CA())) as stranger:
        url = start(scheme).serve("/feed", FEED)
        with pytest.raises(Error, match="the proxy failed: TLS: the certificate is not trusted"):
            get(url, proxy=proxy_to(url, stranger), ca_file=ca_file)
    assert not stranger.requests


def test_the_certificate_of_a_site_is_checked_in_the_tunnel(start):
    url = start("https").serve("/feed", FEED)
    with pytest.raises(Error, match=r"^TLS: the certificate is not trusted"):
        get(url, proxy=proxy_to(url, start("http")))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_kept_connection_to_a_proxy_is_no_way_into_the_home_network(start, ca_file, scheme):
    url = start(scheme).serve("/feed", FEED)
    proxy = proxy_to(url, start("http"))
    with reusing_connections():
        assert get(url, proxy=proxy, ca_file=ca_file).read() == FEED
        with pytest.raises(Error, match="private address"):
            get(url, proxy=proxy, ca_file=ca_file, public_only=True)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_proxy_that_is_down_is_blamed_and_nothing_goes_direct(start, scheme):
    site = start(scheme)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Error) as failure:
            get(site.serve("/feed?token", FEED), proxy="http://me:secret@{}:{}".format(*unused.getsockname()))
    assert str(failure.value) == "the proxy failed: the connection was refused; check the host and the port"
    assert not site.connections


@pytest.mark.parametrize("proxy", ["http://", "http://[", "ftp://127.0.0.1"])
def test_nothing_goes_direct_if_the_environment_names_a_malformed_proxy(start, monkeypatch, proxy):
    site = start("https")
    monkeypatch.setenv("https_proxy", proxy)
    with pytest.raises(Error, match="not valid"):
        get(site.serve("/feed", FEED))
    assert not site.connections


def test_the_timeout_covers_a_tunnel_that_drips(start):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(600):
            request.wfile.write(b"x")
            time.sleep(0.05)
        request.finished = True

    proxy, url = start("http"), start("https").serve("/feed", FEED)
    with pytest.raises(Error, match="timeout"):
        get(url, proxy=proxy_to(url, proxy, drip), timeout=0.5)
    assert not hasattr(proxy.requests[0], "finished")
