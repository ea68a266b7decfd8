"""Tells a text that was read in the wrong encoding from one that has other words.

Overlooking all that is not ASCII would make any two Russian texts equal. So one mistake has to explain the difference.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ENCODINGS = (
    *("utf-8", "cp1252", "iso8859-1", "iso8859-15", "cp1250", "iso8859-2", "cp1251", "koi8-r", "koi8-u", "cp866"),
    *("cp932", "euc-jp", "cp949", "gb18030", "big5hkscs", "cp874"),
    *(f"cp{number}" for number in range(1253, 1259)),
    *(f"iso8859-{number}" for number in (4, 5, 6, 7, 8, 13)),
)
_SAMPLE = 2000  # characters
_LONGEST_WORD = 200  # characters; in scripts without spaces, a whole sentence is one
# Decoders differ in whether they keep, mark or drop a byte that means nothing.
_UNREADABLE = re.compile("[\x80-\x9f\xad\ufffd]")
_ODD = re.compile(
    "\ufffd|"
    "[ÂÃÐÑâã][\x80-\xbf\u0152-\u02dc\u2013-\u2122]|"  # as in "cafÃ©"
    "[\xc0-\xff]{4}|"  # as in "Ïîãîäà"
    "[a-z][\xa1-\xaa\xb1-\xb3\xb9-\xbf][a-z]|"  # as in "by³o"
    "[‚ƒ†‡ˆ‰‹˜][^ ]|"  # as in Shift_JIS that is read as Western
    "õ(?!e)|û(?![rt])|"  # Hungarian is often labelled as Western, which has these for its long vowels.
    "[\u0100-\u017f][0-9]"  # as in "Ł5"
)


class Mistake(NamedTuple):
    real: str  # the encoding that a text is in
    assumed: str  # the one that it was read in

    def garble(self, text: str) -> str:
        """A character that the encoding lacks was written as a reference, and so comes through whole."""
        garbled = text.encode(self.real, "xmlcharrefreplace").decode(self.assumed, "replace")
        return readable(re.sub(r"&#(\d{3,6});", lambda reference: chr(int(reference[1])), garbled))


def readable(text: str) -> str:
    return _UNREADABLE.sub("", text)


def find_mistake(right: str, wrong: str) -> Mistake | None:
    """Returns the mistake that turns the most words of `right` into words of `wrong`, if any does."""
    if right.isascii() or wrong.isascii():
        return None
    right_words, wrong_words = set(right.split()), set(wrong.split())
    unexplained = {readable(word) for word in wrong_words - right_words if not word.isascii()} - {""}
    sample = _sample(sorted(word for word in right_words - wrong_words if not word.isascii()))
    if not (sample and unexplained):
        return None
    best, most = None, 0
    for mistake, garbled in _readings(sample):
        # Text in any other encoding is not valid UTF-8, so such a mistake always leaves its mark.
        if mistake.assumed == "utf-8" and "\ufffd" not in wrong:
            continue
        words = set(readable(garbled).split())
        if (explained := len(words & unexplained)) > most:
            best, most = mistake, explained
            if explained == len(words):
                break
    return best


def as_misread(right: str, wrong: str) -> str:
    """Returns `right` with the garbling that `wrong` has, so that their words can be compared."""
    if not (mistake := find_mistake(right, wrong)):
        return right
    intact = set(wrong.split())
    return " ".join(word if word in intact else mistake.garble(word) for word in right.split())


def oddness(text: str) -> int:
    """Counts the sequences that garbled text has and real text rarely does. It tells which of two readings is worse."""
    return len(_ODD.findall(text))


def _sample(words: list[str]) -> str:
    words = [word for word in words if len(word) <= _LONGEST_WORD] or words[:1]
    return " ".join(words[:: sum(map(len, words)) // _SAMPLE + 1])


def _readings(text: str) -> Iterator[tuple[Mistake, str]]:
    for real in _ENCODINGS:
        raw = text.encode(real, "ignore")
        if not raw.isascii():
            yield from ((Mistake(real, each), raw.decode(each, "replace")) for each in _ENCODINGS if each != real)
