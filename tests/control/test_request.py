import base64
import quopri
import random

import pytest

from rss2imap.control.request import MAX_BYTES, MailedAddress, read_request

PAGE = "https://journal.example/2026/harbour?id=7&part=2"
LONG = "https://journal.example/2026/12/the-harbour-board-agrees-to-dredge-the-channel-before-winter?id=12345"


def mail(body, subject="Look", kind="text/plain; charset=utf-8", encoding="8bit"):
    encode = {"quoted-printable": quopri.encodestring, "base64": base64.encodebytes}.get(encoding, bytes)
    head = f"Subject: {subject}\nContent-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n"
    return (head.encode() + encode(body.encode())).replace(b"\n", b"\r\n")


MAILS = {
    "bare": (mail(PAGE), PAGE),
    "in a sentence": (mail(f"Read this ({PAGE}), today."), PAGE),
    "brackets of its own": (mail("https://wiki.example/Pier_(harbour)."), "https://wiki.example/Pier_(harbour)"),
    "in the subject": (mail("https://other.example/", subject=PAGE), PAGE),
    "in an encoded subject": (mail("", subject=f"=?utf-8?b?{base64.b64encode(PAGE.encode()).decode()}?="), PAGE),
    "shortened in the subject": (mail(LONG, subject=f"{LONG[:40]}..."), LONG),
    "quoted-printable": (mail(f"Grüße\n{LONG}\n", encoding="quoted-printable"), LONG),
    "base64": (mail(PAGE, encoding="base64"), PAGE),
    "broken between brackets": (mail(f"<{LONG[:30]}\n {LONG[30:]}>"), LONG),
    "broken at the margin": (mail(f"{LONG[:72]}\n{LONG[72:]}\n\nSent from my phone"), LONG),
    "a long one above a greeting": (mail(f"{LONG}\nThanks\n"), LONG),
    "flowed": (mail(f"{LONG[:30]} \n{LONG[30:]}", kind="text/plain; format=flowed; delsp=yes"), LONG),
    "unknown charset": (mail(PAGE, kind="text/plain; charset=x-odd"), PAGE),
    "above a signature": (mail(f"{PAGE}\n-- \nhttps://me.example/"), PAGE),
    "only in a signature": (mail("Hello\n-- \nhttps://me.example/"), ""),
    "HTML only": (
        mail(
            '<html xmlns="http://www.w3.org/1999/xhtml"><style>@import "https://fonts.example/a";</style>'
            f'<a href="{PAGE.replace("&", "&amp;")}">journal.example/2026/…</a>',
            kind="text/html",
            encoding="quoted-printable",
        ),
        PAGE,
    ),
    "only in an HTML signature": (mail('<div class="gmail_signature">https://me.example/</div>', kind="text/html"), ""),
    "other schemes": (mail("file:///etc/passwd ftp://files.example/ |cat feed.xml"), ""),
    "past the size limit": (mail("word\n" * (MAX_BYTES // 5) + PAGE), ""),
}


@pytest.mark.parametrize(("raw", "address"), MAILS.values(), ids=MAILS)
def test_the_address(raw, address):
    assert read_request(raw).address == address


def test_the_category_is_the_only_option():
    asked = read_request(mail(f"{PAGE}\nCategory:  Local news \ncommand: reboot\n"))
    assert asked == MailedAddress(PAGE, "Local news")


def test_a_damaged_mail_gives_a_web_address_or_none():
    chance = random.Random(1)
    for raw, _ in list(MAILS.values())[:-1] * 20:
        damaged = bytearray(raw)
        for _ in range(5):
            damaged[chance.randrange(len(raw))] = chance.randrange(256)
        address = read_request(bytes(damaged)).address
        assert address == "" or address.lower().startswith(("http://", "https://"))
