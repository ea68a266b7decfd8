"""Reads the address and the category out of a mail, as phones and mail clients really write it."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage
from typing import NamedTuple

from turbohtml import Element

from rss2imap.markup import tags
from rss2imap.markup.tree import parse
from rss2imap.text import one_line, printable
from rss2imap.urls import MAX_LENGTH, is_web

MAX_BYTES = 256 << 10  # The rest of a mail is not read.
_ADDRESS = re.compile(r"<\s*(?:URL:)?(https?://[^<>]+)>|(https?://[^\s<>\"“”«»]+)", re.I)
_CATEGORY = re.compile(r"^[ \t]*category[ \t]*:[ \t]*(\S.*)$", re.I | re.M)
_SIGNATURE = re.compile(r"^-- ?$", re.M)
_SIGNATURE_NAMES = {"gmail_signature", "moz-signature", "ms-outlook-mobile-signature", "protonmail_signature_block"}
_WRAPPED_AT = 68  # A line of at least this length may have been broken by the mail client.
_REST_OF_ADDRESS = re.compile(r"\n(?!https?://|category:)(\S*[/=&?%._\d-]\S*[^\s.])[ \t]*(?=\n|$)", re.I)


class MailedAddress(NamedTuple):
    """What a mail in a control folder names, if it is not one of our own."""

    address: str  # "" if the mail has none
    category: str = ""


def read_request(raw: bytes) -> MailedAddress:
    """The address is the first in the subject or the body. A signature does not count."""
    try:
        mail = email.message_from_bytes(raw[:MAX_BYTES], policy=email.policy.default)
        texts = [str(mail.get("Subject", "")), *_bodies(mail)]
    except Exception:  # The email package raises many kinds of error on a malformed mail.
        return MailedAddress("")
    texts = [_SIGNATURE.split(printable(text.replace("\r", "").replace("\xa0", " ")))[0] for text in texts]
    address = next((address for text in texts for address in _addresses(text)), "")
    category = next((one_line(found[1]) for text in texts if (found := _CATEGORY.search(text))), "")
    return MailedAddress(address, category)


def _bodies(mail: EmailMessage) -> Iterator[str]:
    for subtype in ("plain", "html"):
        if not (part := mail.get_body((subtype,))):
            continue
        try:
            text = part.get_content()
        except LookupError:  # The charset is unknown, and an address is ASCII in nearly all of them.
            text = bytes(part.get_payload(decode=True)).decode(errors="replace")
        if subtype == "html":
            text = _lines_of(parse(text))
        elif str(part.get_param("delsp", "")).lower() == "yes":
            text = re.sub(r"(?<!^--) \r?\n", "", text, flags=re.M)  # format=flowed may break a line anywhere.
        yield text


def _lines_of(element: Element) -> str:
    """Returns the text, with each link's address in front of its label, which is often a shortened address."""
    lines = ""
    for child in element:
        if not isinstance(child, Element):
            lines += child.text.replace("\n", " ")
            continue
        names = {*(child.attr("class") or "").split(), child.attr("id")}
        if child.tag in tags.NOT_SHOWN or names & _SIGNATURE_NAMES:
            continue
        line_end = "\n" if child.tag in tags.BLOCKS or child.tag == "br" else ""
        link = f" <{child.attr('href', '')}> " if child.tag == "a" else ""
        lines += line_end + link + _lines_of(child) + line_end
    return lines


def _addresses(text: str) -> Iterator[str]:
    for found in _ADDRESS.finditer(text):
        if found[1]:
            address = re.sub(r"\s*\n[\s>]*", "", found[1]).strip()  # Between brackets, a line may break anywhere.
        elif found[2].endswith(("…", "...")):
            continue  # A share sheet has shortened it.
        else:
            address = _without_punctuation(found[2] + _continuation(text, found.end()))
        if is_web(address) and len(address) <= MAX_LENGTH and not re.search(r"\s", address):
            yield address


def _continuation(text: str, end: int) -> str:
    """Returns the rest of an address that a mail client has broken at its margin."""
    rest = ""
    while end - text.rfind("\n", 0, end) > _WRAPPED_AT and (line := _REST_OF_ADDRESS.match(text, end)):
        rest, end = rest + line[1], line.end()
    return rest


def _without_punctuation(address: str) -> str:
    """A closing bracket belongs to the address only if the address opened it."""
    address = address[: MAX_LENGTH + 1].rstrip(".,;:!?'*")
    while address.endswith((")", "]")) and address.count(address[-1]) > address.count(
        "(" if address[-1] == ")" else "["
    ):
        address = address[:-1].rstrip(".,;:!?'*")
    return address
