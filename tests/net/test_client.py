import gzip
import socket
import threading
import time

import pytest
import trustme

from rss2imap.config.settings import Http
from rss2imap.errors import Error
from rss2imap.net import client, guard
from tests.support.posts import post, rss
from tests.support.web import Web, replying


def get(url, home=None, **options):
    return client.get(url, Http(**options), home or url, 1 << 20)


@pytest.mark.parametrize(
    "start",
    [pytest.param(b"HTTP/1.1 200 OK\r\nX-Slow: ", id="headers"), pytest.param(b"HTTP/1.0 200 OK\r\n\r\n", id="body")],
)
def test_the_timeout_covers_a_server_that_drips_for_ever(web, start):
    def drip(request):
        request.wfile.write(start)
        for _ in range(600):
            request.wfile.write(b"x")
            time.sleep(0.05)
        request.finished = True

    with pytest.raises(Error, match="timeout"):
        get(web.serve("/", drip), timeout=0.4)
    assert not hasattr(web.requests[0], "finished")


@pytest.mark.parametrize(
    ("stalls", "cause"), [pytest.param(True, "timeout", id="stalls"), pytest.param(False, "DNS", id="fails")]
)
def test_a_resolver_that_stalls_or_fails(monkeypatch, stalls, cause):
    def resolver(*_, flags=0, **__):
        if stalls and not flags:
            threading.Event().wait(30)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    with pytest.raises(Error, match=cause):
        get("http://name.invalid/", timeout=0.3)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        pytest.param(
            replying(200, gzip.compress(bytes(100 << 20)), Content_Encoding="gzip"), "too large", id="gzip bomb"
        ),
        pytest.param(replying(200, Content_Length=10**12), "too large", id="huge Content-Length"),
        pytest.param(replying(200, b"short", Content_Length=100), "cut off", id="body shorter than announced"),
        pytest.param(replying(200, b"not gzip", Content_Encoding="gzip"), "compression", id="broken gzip"),
        pytest.param(replying(302, Location="/"), "too many redirects", id="redirect loop"),
        pytest.param(replying(302, Location="file:///etc/passwd"), "not http", id="redirect to a file"),
        pytest.param(replying(302, Location="http://[/"), "not valid", id="redirect to a malformed address"),
        pytest.param(lambda request: request.wfile.write(b"hello\r\n"), "not valid HTTP", id="answer is not HTTP"),
        pytest.param(lambda request: None, "closed the connection", id="no answer"),
    ],
)
def test_causes(web, page, cause):
    with pytest.raises(Error, match=cause):
        get(web.serve("/", page))


def test_interim_answers_are_read_past(web):
    def hints_first(request):
        request.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\n" + b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" * 2)
        request.reply(200, b"hello")

    response = get(web.serve("/", hints_first))
    assert (response.status, response.read(), response.headers.get("Link")) == (200, b"hello", None)


def test_tls_is_verified(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    web = Web(authority)
    url = web.serve("/", b"hello")
    with pytest.raises(Error, match="TLS: the certificate"):
        get(url)
    with pytest.raises(Error, match="mismatch"):
        get(url.replace("127.0.0.1", "localhost"), ca_file=str(tmp_path / "ca.pem"))
    assert get(url, ca_file=str(tmp_path / "ca.pem")).read() == b"hello"
    web.close()


def test_credentials_stay_with_their_host(web, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login other password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    web.serve("/second", replying(302, Location=web.serve("/third", b"", host=2)))
    url = web.serve("/first", replying(302, Location="/second", Set_Cookie="visit=1"))
    get(url, user="me", password="pw", headers=(("X-Key", "k"),), user_agent="Mine")
    sent = [
        [request.headers[name] for name in ("Authorization", "X-Key", "Cookie", "User-Agent")]
        for request in web.requests
    ]
    assert sent == [
        ["Basic bWU6cHc=", "k", None, "Mine"],
        ["Basic bWU6cHc=", "k", "visit=1", "Mine"],
        [None, None, None, "Mine"],
    ]


def test_a_proxy_is_used_but_is_no_way_into_the_home_network(web):
    target = web.serve("/feed", b"direct", host=2)
    proxy = web.serve(target, b"proxied").removesuffix(target)
    assert get(target, proxy=proxy).read() == b"proxied"
    with pytest.raises(Error, match="private address"):
        get(target, home=proxy, proxy=proxy)


@pytest.mark.parametrize(
    "host",
    [
        pytest.param("127.0.0.1", id="dotted address"),
        pytest.param("localhost", id="host name"),
        pytest.param("2130706433", id="address as one number"),
        pytest.param("[::ffff:127.0.0.1]", id="IPv4 mapped to IPv6"),
    ],
)
def test_content_may_not_name_another_private_host(web, host):
    home, inside = web.serve("/feed", b"", host=2), web.serve("/inside", b"secret")
    for url in (inside.replace("127.0.0.1", host), web.serve("/hop", replying(302, Location=inside), host=2)):
        with pytest.raises(Error, match="private address"):
            get(url, home)
    assert not web.seen("/inside")
    assert get(inside, home, allow_private=True).read() == b"secret"


def test_only_a_private_feed_may_redirect_to_a_private_host(web, monkeypatch):
    feed = web.serve("/feed", replying(301, Location=web.serve("/inside", b"secret")), host=2)
    assert get(feed).read() == b"secret"
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2")
    with pytest.raises(Error, match="private address"):
        get(feed)


@pytest.mark.parametrize(
    ("path", "spelt"),
    [
        pytest.param("", "/", id="no path"),
        pytest.param("//a", "//a", id="two slashes"),
        pytest.param("/ä ö?q=ü|[1]#é", "/%C3%A4%20%C3%B6?q=%C3%BC%7C%5B1%5D#%C3%A9", id="not ASCII"),
        pytest.param("/a/../b/./c//d?#", "/b/c//d", id="dot segments and an empty query"),
        pytest.param("/%41%7e%2f%c3%a4", "/A~%2F%C3%A4", id="escapes"),
        pytest.param("/100%?a=%zz%41", "/100%25?a=%25zz%2541", id="a stray percent sign"),
    ],
)
def test_the_spelling_of_an_address_stays_the_same(web, path, spelt):
    """Relative links are resolved against this spelling, so stored hashes rest on it."""
    origin = web.serve("", b"")
    assert get(origin.upper() + path).url == origin + spelt
    assert web.requests[0].requestline.split()[1] == spelt.partition("#")[0]


@pytest.mark.parametrize("url", ["http://*.invalid/", "http://.invalid/", "http://a..invalid/", "http://☃_.invalid/"])
def test_a_malformed_host_is_named_as_such(url):
    with pytest.raises(Error, match=r"^the address is not valid$"):
        get(url)


@pytest.mark.parametrize(
    "headers",
    [
        pytest.param({"Content_Type": "text/xml; charset"}, id="a charset without a value"),
        pytest.param({"Set_Cookie": "a=1; Expires=Fri, 31 Foo 2030 00:00:00 GMT"}, id="a cookie with no such month"),
    ],
)
def test_a_malformed_header_does_no_harm(gateway, web, headers):
    gateway.configure(web.serve("/", replying(200, rss([post(1)]), **headers)))
    run = gateway.spawn("-q", "run")
    assert (run.communicate()[0], run.returncode, len(gateway.mail())) == ("", 0, 1)


def test_the_body_of_a_redirect_is_not_waited_for(web):
    def endless(request):
        request.reply(302, headers={"Location": "/end", "Content-Length": 10**12})
        request.rfile.read()

    web.serve("/end", b"hello")
    assert get(web.serve("/", endless), timeout=5).read() == b"hello"


def test_a_header_of_the_user_replaces_ours_in_any_case(web):
    get(web.serve("/", b""), headers=(("user-agent", "Mine"),))
    assert web.requests[0].headers.get_all("User-Agent") == ["Mine"]


def test_which_addresses_are_public():
    private = (
        "10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1 64:ff9b::a00:1"
    )
    assert not any(map(guard.is_public, private.split()))
    assert all(map(guard.is_public, ["1.2.3.4", "2600::1", "64:ff9b::102:304"]))
