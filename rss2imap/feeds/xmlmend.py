"""Mends the characters, references and CDATA sections that would make a feed ill-formed XML."""

import re
from html.entities import html5

_CONTROL_CHARACTERS = bytes(code for code in range(32) if code not in b"\t\n\r")
_NOT_A_CHARACTER = re.compile(rb"\xef\xbf[\xbe\xbf]")  # U+FFFE and U+FFFF
_REFERENCE = re.compile(rb"&#(?:[xX]([0-9a-fA-F]+)|([0-9]+));")
_CDATA_OR_REFERENCE = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|" + _REFERENCE.pattern, re.S)
_SURROGATE_PAIR = re.compile(
    rb"&#(?:x(d[89ab][0-9a-f]{2})|(5[56][0-9]{3}));&#(?:x(d[c-f][0-9a-f]{2})|(5[67][0-9]{3}));", re.I
)
_CDATA_OR_AMPERSAND = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(?P<number>#[0-9]+|#[xX][0-9a-fA-F]+);?|(?P<name>\w+[;=]?))?", re.S
)


def without_forbidden_characters(utf8: bytes) -> bytes:
    """Remove the characters that XML forbids, and outside of CDATA the references to them.

    Two references that spell the halves of an emoji mean nothing else in XML or in HTML, so they are joined anywhere.
    """
    utf8 = _NOT_A_CHARACTER.sub(b"", utf8.translate(None, _CONTROL_CHARACTERS))
    if all(_is_allowed(_code_point(*digits)) for digits in set(_REFERENCE.findall(utf8))):
        return utf8
    return _CDATA_OR_REFERENCE.sub(_valid_reference, _SURROGATE_PAIR.sub(_joined_pair, utf8))


def with_xml_references(utf8: bytes) -> bytes:
    """Spell HTML's entities as XML needs them, and escape each "&" that is only itself, as in AT&T or ?a=1&copy=2."""
    return _CDATA_OR_AMPERSAND.sub(_xml_reference, utf8)


def with_cdata_closed(entry: bytes) -> bytes:
    """Close the last CDATA section if it is left open, because the parser would drop its text."""
    start = entry.rfind(b"<![CDATA[")
    if start < 0 or start <= entry.rfind(b"]]>"):
        return entry
    element = re.search(rb"<([\w:]+)[^<>]*>\s*$", entry[:start][-200:])
    if not element:
        return entry
    end_tag = b"</" + element[1] + b">"
    text, _, rest = entry[start:].partition(end_tag)
    return entry[:start] + text + b"]]>" + end_tag + rest


def _xml_reference(found: re.Match[bytes]) -> bytes:
    if not found[0].startswith(b"&"):
        return found[0]
    if found["number"]:
        return b"&%s;" % found["number"].lower()
    # The table also has the old names that may do without their semicolon.
    if characters := html5.get((found["name"] or b"").decode()):
        return b"".join(b"&#%d;" % ord(character) for character in characters)
    return b"&amp;" + found[0][1:]


def _is_allowed(code: int) -> bool:
    return code in (9, 10, 13) or 32 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF


def _code_point(hexadecimal: bytes | None, decimal: bytes | None) -> int:
    return int(hexadecimal[:16], 16) if hexadecimal else int((decimal or b"0")[:16])


def _joined_pair(pair: re.Match[bytes]) -> bytes:
    high, low = _code_point(pair[1], pair[2]) - 0xD800, _code_point(pair[3], pair[4]) - 0xDC00
    return chr(0x10000 + (high << 10) + low).encode() if 0 <= high < 0x400 and 0 <= low < 0x400 else pair[0]


def _valid_reference(found: re.Match[bytes]) -> bytes:
    return found[0] if not found.lastindex or _is_allowed(_code_point(found[1], found[2])) else b""
