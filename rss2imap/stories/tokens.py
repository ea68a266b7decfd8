"""Turns a title and opening words into the terms that grouping compares."""

import re
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from rss2imap.stories.stopwords import STOCK_WORDS, STOP_WORDS
from rss2imap.stories.undated import DATE_WORDS, without_dates, without_unspaced_dates

OPENING_WORDS = 30
# Terms below this are weak: numbers and stock words. They may support a match, but never make one.
FIRST_STRONG_TERM = 1 << 20
_TITLE_TERMS = 60
_OPENING_TERMS = 20
_STEM_LETTERS = 5  # Cutting words to this length is crude, but works the same for every language.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# \w lacks the vowel signs of Indic scripts, Hebrew and Arabic.
_LETTER = "[\\w\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
_WORD = re.compile(f"{_LETTER}+")
_KATAKANA = "\u30a1-\u30fa\u30fc"  # It spells names and loanwords, so a run of it is one word.
_PAIRED = _UNSPACED.replace("\u30ff", "\u309f")
_PARTS = re.compile(f"([{_PAIRED}]+)|([{_KATAKANA}]+|(?:(?![{_UNSPACED}]){_LETTER})+)")
_SEPARATORS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_DIGIT = re.compile("[0-9０-９]")
_DECIMAL_MARK = re.compile(r"[.,](?<=\d.)(?=\d)")
_NUMBER = re.compile(r"v?\d+(?:(?:rc|beta|alpha|[abh]|st|nd|rd|th|er?|[ap]m)\d*)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_REMEMBERED_WORDS = 5000
_IGNORED = STOP_WORDS | DATE_WORDS
_STOCK = STOCK_WORDS | {f"{word}s" for word in STOCK_WORDS if word.isascii()}


class Terms(NamedTuple):
    sequence: list[int]  # the hashes of an article's word stems, in order
    in_title: int  # how many of them come from its title
    names: set[int]  # the terms that it writes only with a capital


def opening(text: str) -> str:
    words = " ".join(text.split(None, OPENING_WORDS)[:OPENING_WORDS])
    words = words[: 100 if _UNSPACED_RUN.search(words, 0, 100) else 400]
    if len(words) < len(text) and not words.endswith("."):
        return words + "…"
    return words


def terms_of(title: str, opening_words: str) -> Terms:
    signed = [*filter(None, map(_signed_term, _words(title)))][:_TITLE_TERMS]
    in_title = len(signed)
    if opening_words:
        signed += islice(filter(None, map(_signed_term, _words(opening_words))), _OPENING_TERMS)
    terms = [*map(abs, signed)]
    # A text that gives every word a capital does not show which are names.
    names = set(terms).difference(signed) if signed and max(signed) >= FIRST_STRONG_TERM else set()
    return Terms(terms, in_title, names)


def _words(text: str) -> list[str]:
    """Split text into words, less its dates. A script without spaces gives overlapping pairs of characters."""
    text = text.replace("U.S.", "USA")
    if not text.isascii():  # Without these marks most Western text fits into Latin-1, which is split much faster.
        for mark in "’…‘—–“”":
            if mark in text:
                text = text.replace(mark, " ")
    if _DIGIT.search(text):
        text = without_dates(text)
        if "." in text or "," in text:
            text = _DECIMAL_MARK.sub("", text)  # Otherwise 3.5.0 and 5.3 would have two terms in common.
    if len(latin := text.encode("latin-1", "ignore")) == len(text):
        return latin.translate(_SEPARATORS).decode("latin-1").split()
    if not _UNSPACED_RUN.search(text):
        return _WORD.findall(text)
    words = []
    for run, word in _PARTS.findall(without_unspaced_dates(text)):
        words += [run[start : start + 2] for start in range(len(run) - 1)] if run else [word]
    return words


class _SignedTerms(dict[str, int]):
    """Gives the hash of a word's stem, negated if the word has a capital, or 0 for a word to ignore.

    Looking words up is most of the cost of grouping, and a dictionary does it faster than `lru_cache`.
    """

    def __missing__(self, written: str) -> int:
        word = written.lower()
        if word in _IGNORED:
            term = 0
        elif word[0] in "0123456789v０１２３４５６７８９" and _NUMBER.fullmatch(word):
            term = 0 if _YEAR.fullmatch(word) else crc32(word.lstrip("v").encode()) % FIRST_STRONG_TERM
        elif len(word) < 2:
            term = 0
        else:
            is_plural = word[-1] == "s" and len(word) > 3 and word[-2] != "s"
            term = crc32((word[:-1] if is_plural else word)[:_STEM_LETTERS].encode())
            if word in _STOCK or ("\u3040" <= word < "\u30a0" and "\u3040" <= word[1] < "\u30a0"):
                term %= FIRST_STRONG_TERM  # A pair of hiragana mostly spells grammar.
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        self[written] = signed = term if word == written else -term
        return signed


_signed_term = _SignedTerms().__getitem__
