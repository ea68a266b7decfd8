"""Network failures in words that a user can act on. A library's own text is never used: it holds the address."""

import http.client
import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

import requests
import urllib3

from rss2imap.net.connection import PrivateAddress
from rss2imap.text import one_line

_ADVICE = {
    401: "check the user and password",
    403: "the site refuses this request; a user_agent may help",
    404: "check the address",
    410: "it has been removed for good",
    429: "the site asks for fewer requests; a site_delay may help",
}


def status_cause(status: int) -> str:
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    advice = _ADVICE.get(status, "the server is in trouble" if status >= 500 else "")
    return f"HTTP {status} {phrase}".strip() + (f": {advice}" if advice else "")


def cause_of(error: BaseException, timeout: float) -> str:
    chain = list(_chain(error))
    via = "the proxy failed: " if isinstance(error, requests.exceptions.ProxyError) else ""
    for link in reversed(chain):
        if cause := _known_cause(link, timeout):
            return via + cause
    return via + f"the connection failed ({type(chain[-1]).__name__})"


def _known_cause(error: BaseException, timeout: float) -> str:
    match error:
        case PrivateAddress():
            return f"refused to contact {error}, a private address; set allow_private if that is meant"
        case socket.gaierror():
            return "DNS: the host name was not found; check the address and the network"
        case ssl.SSLCertVerificationError():
            detail = one_line(error.verify_message).rstrip(".")
            return f"TLS: the certificate is not trusted ({detail}); for a private authority, set ca_file"
        case ssl.SSLError():
            return f"TLS failed ({error.reason}); check the port, and that the server speaks TLS there"
        case TimeoutError():
            return f"timeout: no complete answer in {timeout:g}s"
        case ConnectionRefusedError():
            return "the connection was refused; check the host and the port"
        case http.client.IncompleteRead():
            return "the document is cut off: the connection ended early"
        case ConnectionError():
            return "the server closed the connection"
        case urllib3.exceptions.DecodeError():
            return "the answer's compression is damaged"
        case http.client.HTTPException():
            return "the answer is not valid HTTP"
        case OSError(strerror=str(reason)):
            return reason.lower()
        case UnicodeError() | urllib3.exceptions.LocationValueError() | requests.exceptions.InvalidURL():
            return "the address is not valid"
    return ""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        wrapped = next((argument for argument in error.args if isinstance(argument, BaseException)), None)
        error = error.__cause__ or wrapped
