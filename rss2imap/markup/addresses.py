"""Finds the addresses in a tree and makes them absolute, so that HTML from two places can share one mail."""

import re

from turbohtml import Element

from rss2imap.errors import Error
from rss2imap.markup.dom import attribute
from rss2imap.markup.tree import attributes
from rss2imap.urls import absolute, absolute_link

# Scripts that load pictures lazily keep the address in an attribute of their own naming.
_ADDRESS_ATTRIBUTE = re.compile(r"href|poster|data|src(?:set)?|data-(?:[\w-]*src(?:set)?|original|lazy)")
# In a srcset, an address may hold commas but cannot end in one, and its size follows after a space.
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)(\s[^,]*)?")
_MAX_ADDED_CHARACTERS = 5 << 20


def base_of(root: Element, address: str) -> str:
    """Return what relative addresses start from in a page that was served from `address`."""
    base = root.select_one("base[href]")
    return address if base is None else absolute(attribute(base, "href"), address) or address


def addresses_of(element: Element) -> list[str]:
    found: list[str] = []
    for name, value in _address_attributes(element):
        found += [match[1] for match in _CANDIDATE.finditer(value)] if name.endswith("srcset") else [value]
    return found


def make_absolute(root: Element, base: str) -> None:
    """Links within the document, such as those to footnotes, stay as they are."""
    elements = list(root.iter_elements(include_self=True))
    if len(base) * sum(len(addresses_of(element)) for element in elements) > _MAX_ADDED_CHARACTERS:
        raise Error("the HTML has too many addresses")

    def resolved(address: str) -> str:
        return address if address.startswith("#") else absolute_link(address, base) or address

    for element in elements:
        for name, value in _address_attributes(element):
            if name.endswith("srcset"):
                element.attrs[name] = _CANDIDATE.sub(lambda match: resolved(match[1]) + (match[2] or ""), value)
            else:
                element.attrs[name] = resolved(value)


def _address_attributes(element: Element) -> list[tuple[str, str]]:
    return [
        (name, value) for name, value in attributes(element).items() if value and _ADDRESS_ATTRIBUTE.fullmatch(name)
    ]
