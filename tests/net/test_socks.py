import socket
import sys
import threading
import time
from contextlib import suppress

import pytest
import trustme

from rss2imap.config.settings import Http
from rss2imap.errors import Error
from rss2imap.net import client
from tests.support.posts import post, rss
from tests.support.socks import socks_proxy
from tests.support.web import Web


def get(url, home=None, **options):
    return client.get(url, Http(**options), home or url, 1 << 20).read()


def test_socks5h_leaves_the_name_to_the_proxy_and_socks5_does_not(web):
    url = web.serve("/", b"hello").replace("127.0.0.1", "localhost")
    with socks_proxy() as (proxy, targets):
        assert get(url, proxy=f"socks5h://{proxy}") == get(url, proxy=f"socks5://{proxy}") == b"hello"
    assert targets[0] == "localhost"
    assert targets[1] in ("127.0.0.1", "::1")


def test_tls_is_verified_through_the_proxy(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    web = Web(authority)
    url = web.serve("/", b"hello")
    with socks_proxy() as (proxy, targets):
        assert get(url, proxy=f"socks5://{proxy}", ca_file=str(tmp_path / "ca.pem")) == b"hello"
        with pytest.raises(Error, match="certificate"):
            get(url, proxy=f"socks5://{proxy}")
    web.close()
    assert len(targets) == 2


@pytest.mark.parametrize("variable", ["all_proxy", "http_proxy"])
def test_the_environment_can_name_the_proxy(web, monkeypatch, variable):
    with socks_proxy() as (proxy, targets):
        monkeypatch.setenv(variable, f"socks5h://{proxy}")
        assert get(web.serve("/", b"hello")) == b"hello"
    assert targets == ["127.0.0.1"]


def test_a_login_is_sent_and_never_shown(gateway, web):
    url = web.serve("/feed", rss([post(1)]))
    with socks_proxy((b"me", b"p@ssword")) as (proxy, _):
        gateway.configure({"url": url, "proxy": f"socks5h://me:mistyped@{proxy}"})
        said = gateway.poll("--debug").all
        assert "refused the login" in said
        assert "mistyped" not in said
        gateway.configure({"url": url, "proxy": f"socks5h://me:p%40ssword@{proxy}"})
        gateway.poll()
    assert len(gateway.mail()) == 1


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_the_proxy_is_no_way_into_the_home_network(web, scheme):
    home, inside = web.serve("/feed", b"", host=2), web.serve("/inside", b"secret")
    with socks_proxy() as (proxy, targets), pytest.raises(Error, match="private address"):
        get(inside, home, proxy=f"{scheme}://{proxy}")
    assert not targets


def test_the_message_says_which_end_failed():
    with socket.socket() as unused, socks_proxy() as (proxy, _):
        unused.bind(("127.0.0.1", 0))
        closed = "{}:{}".format(*unused.getsockname())
        with pytest.raises(Error, match=r"could not connect.*refused"):
            get(f"http://{closed}/", proxy=f"socks5://{proxy}")
        with pytest.raises(Error, match="proxy cannot be reached"):
            get(f"http://{closed}/", proxy=f"socks5://{closed}")


def test_the_timeout_covers_a_handshake_that_drips(web):
    def drip():
        with suppress(OSError), listener.accept()[0] as peer:
            for byte in b"\5\0\5\0\0\3\xff" + bytes(257):
                peer.sendall(bytes([byte]))
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        started = time.monotonic()
        with pytest.raises(Error, match="timeout"):
            get(web.serve("/", b""), proxy="socks5://{}:{}".format(*listener.getsockname()), timeout=0.5)
    assert time.monotonic() - started < 8


def test_without_the_library_the_message_names_the_extra_and_nothing_goes_direct(web, monkeypatch):
    monkeypatch.setitem(sys.modules, "socks", None)
    with socks_proxy() as (proxy, _), pytest.raises(Error, match='"socks" extra'):
        get(web.serve("/", b""), proxy=f"socks5://{proxy}")
    assert not web.requests
