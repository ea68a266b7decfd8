"""Keeps the secrets in an address out of whatever is shown.

A part of an address that could be a secret is taken for one, and a short hash stands for it. Mail is recognised by the
masked address of its feed, so a change to these rules must keep the earlier spellings in `feed_headers`.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

_MASK = "***"
_MASKED = re.compile(r"\*\*\*(?:[0-9a-f]{8})?")
_VARIABLE = re.compile(r"\$\{\w+\}")
_USERINFO = re.compile(r"(?<=://)([^/?#:]*)(?::([^/?#]*))?@")
_ADDRESS = re.compile(r"(?:(?:\w+:)+//|(?=\$\{))(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<query>.*)", re.S)
_ADDRESS_IN_TEXT = re.compile(r"""https?://[^\s<>"]*[^\s<>"'.,;:!?)]""", re.I)
# List-Id and the From address rest on this, so it must never change.
_PLAINLY_SECRET_PARAMETER = re.compile(
    r"([?&](?:[\w-]*(?:token|secret|passw(?:or)?d|api[_-]?key|passkey|signature|[_-]key)|key|auth|private|pass|pw|sig)=)"
    r"(?!\$\{)([^&#]+)",
    re.I,
)
_SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|signature|credential|session|auth(?!or(?!i[sz]))|(?:key|pass|pwd|hash)$|"
    r"(?:^|[_-])(?:private|pw|sig|sid|pin|jwt|access)$|(?:^|access|invite|pass)[_-]?code$",
    re.I,
)
_SECRET_FOLDER = re.compile(r"private|secret|auth|(?:api|access)?[_-]?(?:token|key)s?", re.I)
_SEARCH_NAME = re.compile(r"q|query|search\w*|tags?|cat(?:egory)?|user(?:name)?|author|r", re.I)
_FORMAT = re.compile(r"(?:[a-z]+[-_])?(?:rss[\d.]*|atom|rdf|json|xml|podcast|posts|news|all|true|\d{1,4})", re.I)
_EXTENSION = re.compile(r"\.(?:xml|rss2?|atom|rdf|json|php|aspx?|[sx]?html?|cgi|ics)$", re.I)
# Each of these ends where an id ends that anybody can look up.
_PUBLIC_ID = re.compile(
    r"(?:channel(?:_id=|/)UC[\w-]{22}|playlist(?:_id=|/)(?:PL|UU|OL|FL)[\w-]{10,40}|/did:plc:\w{24}|"
    r"soundcloud:(?:users|playlists):\d+|://(?:"
    r"(?:\w+\.)?youtube\.com/[^#]*[?&](?:v|list|user)=[\w-]+|youtu\.be/[\w-]+|feeds2?\.feedburner\.com/[\w-]+(?:/\w{4})?|"
    r"(?:www\.)?blogger\.com/feeds/\d+|[\w-]+\.blogspot\.com/feeds/\d+|(?:\w+\.)?flickr\.com/[^#]*id=\d+@N\d+|"
    r"(?:\w+\.)?reddit\.com/(?:r|u|user)/[\w+-]+(?:/comments/\w+)?|(?:github\.com|codeberg\.org)/[\w.-]+(?:/[\w.-]+)?|"
    r"anchor\.fm/s/\w+|podcasts\.files\.bbci\.co\.uk/\w+))$",
    re.ASCII,
)
_LONGEST_PUBLIC = 300  # characters up to the end of a public id
_LONG_NUMBER = re.compile(r"\d{10}|(?<![a-z\d])(?=[a-f]*\d)(?=\d*[a-f])[a-f\d]{8,}+(?![a-z])|[a-f]{16}", re.I)
_LETTERS_AND_DIGITS = re.compile(r"(?<![a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{6}", re.I)
_CONSONANTS = frozenset("bcdfghjklmnpqrstvwxz")
_USUAL_PAIRS = re.compile(
    r"(.)\1|[bcdfgkpt][lrs]|[lnr][bcdfgkmpstv]|s[cfhklmnpqtw]|[cgptw]h|[cfhpx]t|ck|m[blps]|rl|rn|w[ns]"
)
_WINDOW = 16  # characters


def without_password(address: str) -> str:
    return _USERINFO.sub(r"\1@", address, count=1)


def without_login(address: str) -> str:
    return _USERINFO.sub("", address, count=1)


@lru_cache(maxsize=1024)  # Each mail of a feed asks about the same address.
def public(address: str) -> str:
    """Return the address without its login, and with a hash for each part that could be a secret.

    An address that is masked already, a file's path and a command's name are returned as they are.
    """
    address = without_login(address)
    pieces, position = [], 0
    for start, end in _secret_spans(address):
        pieces += [address[position:start], _MASK, _short_hash(address[start:end])]
        position = end
    return "".join(pieces) + address[position:]


def _short_hash(secret: str) -> str:
    return hashlib.sha256(unquote(secret).encode(errors="replace")).hexdigest()[:8]


def with_public_addresses(text: str) -> str:
    return _ADDRESS_IN_TEXT.sub(lambda found: public(found[0]), text)


def without_credentials(address: str) -> str:
    """Return the address without its login, and without the values of parameters that are plainly named as secrets.

    This suits the link of an article, where an id in the path names the page and the link is useless without it. It is
    not enough for showing a feed's address.
    """
    return _PLAINLY_SECRET_PARAMETER.sub(rf"\1{_MASK}", without_login(address))


def secrets_in(address: str) -> list[str]:
    bare = without_login(address)
    secrets = [bare[start:end] for start, end in _secret_spans(bare)]
    login = _USERINFO.search(address)
    if login and login[2]:
        secrets.append(login[2])
    return secrets


def _secret_spans(address: str) -> Iterator[tuple[int, int]]:
    for start, end, is_suspect in _parts(address):
        if is_suspect and not (end <= _LONGEST_PUBLIC and _PUBLIC_ID.search(address, 0, end)):
            yield start, end


def _parts(address: str) -> Iterator[tuple[int, int, bool]]:
    """Yield the start and the end of each subdomain, path level and value, and whether it could be a secret."""
    if not (parts := _ADDRESS.match(address)):
        return
    for label in list(re.compile(r"[^.]+").finditer(address, *parts.span("host")))[:-2]:
        is_long = len(label[0]) >= _WINDOW and not label[0].startswith("xn--")
        yield *label.span(), is_long and _looks_random(_revealing_text(label[0]))
    previous = ""
    for level in re.compile(r"[^/;]+").finditer(address, *parts.span("path")):
        stem = _EXTENSION.sub("", level[0])
        name, equals, _ = stem.partition("=")
        text = _revealing_text(stem)
        is_announced = _SECRET_FOLDER.fullmatch(previous) and not re.fullmatch(r"[a-z]{0,8}|rss2", text)
        is_named = equals and _SECRET_NAME.search(name)
        yield level.start(), level.start() + len(stem), bool(is_announced or is_named) or _looks_random(text)
        previous = stem
    for pair in re.compile(r"(?:([\w.%\[\]-]{1,40})=(?![=&#]|$))?([^&#]+)").finditer(address, parts.start("query") + 1):
        yield *pair.span(2), _is_secret_value(pair[1] or "", _revealing_text(pair[2]))


def _revealing_text(part: str) -> str:
    """The name of a variable and the hash of a secret give nothing away."""
    return unquote(_MASKED.sub("", _VARIABLE.sub("", part)))


def _is_secret_value(name: str, value: str) -> bool:
    if not value:
        return False
    if _SECRET_NAME.search(name):
        return True
    if name.lower() == "feed":  # WordPress names a format here, and Reddit an account's token.
        return not _FORMAT.fullmatch(value)
    # A value may hold further parameters, or a whole address.
    inner_names = re.findall(r"[?&;]([\w-]+)=", value)
    if _USERINFO.search(value) or any(map(_SECRET_NAME.search, inner_names)):
        return True
    return _looks_random(value) or bool(_LETTERS_AND_DIGITS.search(value) and not _SEARCH_NAME.fullmatch(name))


def _looks_random(text: str) -> bool:
    """Words and names have few neighbouring characters that do not go together. A token has many, close together."""
    if len(text) < 8:
        return False
    if _LONG_NUMBER.search(text):
        return True
    oddities = [_oddity(*pair) for pair in pairwise(text)]
    # The longer the stretch without a gap, the less likely it is to be words.
    is_unbroken = re.search(r"[A-Za-z\d]{20}", text)
    least = 3 if len(text) <= _WINDOW or is_unbroken else 5
    return any(sum(oddities[start : start + _WINDOW]) >= least for start in range(len(oddities)))


def _oddity(first: str, second: str) -> float:
    pair = first + second
    if not (pair.isascii() and pair.isalnum()) or pair.isdigit():
        return 0
    if not pair.isalpha():
        return 1
    if first.islower() and second.isupper():
        return 0.75  # This is also how the words of a name are joined.
    pair = pair.lower()
    is_unusual = _CONSONANTS.issuperset(pair) and not _USUAL_PAIRS.fullmatch(pair)
    return 1 if is_unusual or (pair[0] in "jqxz" and pair != "qu") or pair[1] in "jq" else 0
