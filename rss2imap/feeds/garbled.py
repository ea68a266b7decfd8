"""Keeps the garbled copies of known articles out of a document whose bytes do not fit its label."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from rss2imap.articles.fingerprint import fingerprint
from rss2imap.model import Document, Fingerprint, Item

_NOT_PLAIN = re.compile(r"[^!-~]+")


def suspects(document: Document) -> dict[int, Fingerprint]:
    """Return the items that a wrong label can have changed, by the hash of their entry."""
    return {entry: fingerprint(item) for entry, item in document.items.items() if _may_be_garbled(item)}


def without_copies(
    document: Document,
    garbled: Mapping[int, Fingerprint],
    listed: Mapping[int, Fingerprint],
    stored: Sequence[Fingerprint],
) -> Document:
    """Leave out the `garbled` items that are known articles, and count those of the last listing as unchanged.

    A garbled text has few words in common with the true one, so it could pass for an edit or for another article.
    """
    missing = {entry: listed[entry] for entry in listed.keys() - set(document.unchanged)}
    relisted = _pairs(garbled, missing)
    others = {entry: found for entry, found in garbled.items() if entry not in relisted}
    # An upgrade or a rebuild leaves no listing. An item without keys could pass for any old article, so it stays.
    with_keys = {number: found for number, found in enumerate(stored) if _addresses(found) or found.published}
    copies = relisted.keys() | _pairs(others, with_keys).keys()
    items = {entry: item for entry, item in document.items.items() if entry not in copies}
    return document._replace(items=items, unchanged=(*document.unchanged, *relisted.values()))


def _pairs(garbled: Mapping[int, Fingerprint], known: Mapping[int, Fingerprint]) -> dict[int, int]:
    garbled, known, pairs = dict(garbled), dict(known), {}
    for key in (_all_details, _addresses):
        earlier = _grouped(known, key)
        for value, entries in _grouped(garbled, key).items():
            if key is _addresses and (not value or len(entries) > 1 or len(earlier[value]) > 1):
                continue  # An address that several articles share identifies none of them.
            # New entries stand first, so the last ones are those that were there before.
            for entry, earlier_entry in zip(reversed(entries), earlier[value], strict=False):
                pairs[entry] = earlier_entry
                del garbled[entry], known[earlier_entry]
    return pairs


def _may_be_garbled(item: Item) -> bool:
    return not all(text.isascii() for text in (item.title, item.body, item.guid, item.link))


def _grouped(
    fingerprints: Mapping[int, Fingerprint], key: Callable[[Fingerprint], Hashable]
) -> defaultdict[Hashable, list[int]]:
    groups = defaultdict(list)
    for entry, found in fingerprints.items():
        groups[key(found)].append(entry)
    return groups


def _addresses(found: Fingerprint) -> str:
    """Only ASCII is compared, since it reads the same under a wrong label."""
    return _NOT_PLAIN.sub("", found.guid + found.link)


def _all_details(found: Fingerprint) -> Hashable:
    return _addresses(found), found.published, _NOT_PLAIN.sub("", found.title)
