"""Reads from the database all that deciding needs to know about a document. It writes nothing."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rss2imap.articles.discussion import About, about, are_other_discussions
from rss2imap.articles.edits import Edit, differs_in_details, weigh_edit
from rss2imap.articles.fingerprint import article_key, fingerprint
from rss2imap.articles.identity import identify
from rss2imap.articles.reread import find_reread
from rss2imap.config.settings import Feed
from rss2imap.masking import public
from rss2imap.model import DeliveredMail, Document, FeedState, Fingerprint, Item, KnownVersion, Verdict
from rss2imap.store.database import Store
from rss2imap.urls import is_web, link_key

_SHARED_WITH_PREDECESSOR = 3  # articles, or half of a shorter feed


class StoredArticle(NamedTuple):
    id: int
    hash: str
    date: int
    handled: bool  # it was queued or marked as seen; not so if every feed that has it dropped it
    versions: Sequence[Fingerprint]
    delivered: Sequence[DeliveredMail]
    queued_folders: Sequence[str]
    outputs: Sequence[str] = ()  # the outputs other than mail that it was queued for
    first_seen: float = 0


class IdentifiedItem(NamedTuple):
    entry_hash: int
    item: Item
    fingerprint: Fingerprint
    verdict: Verdict
    stored: StoredArticle | None = None
    edit: Edit | None = None  # given for a version of the stored article that has not been seen before
    thread: str = ""  # for a new article under another's key, the story of that other one
    old_hash: str = ""  # the hash that release 1.0.0 gave this very version, if it read it differently
    about: About = About()

    def is_new_to_feed(self) -> bool:
        """Whether this feed has not shown the article before, though another may have."""
        return self.verdict.status == "new" or not self.verdict.same_feed


class History(NamedTuple):
    items: Sequence[IdentifiedItem] = ()  # oldest first
    unchanged: Mapping[int, int] = {}  # the entries that were not parsed again, with the id of each one's version
    imported: Mapping[int, str] = {}  # the entries that another gateway had sent, with the key that says so
    predecessor: int | None = None  # a removed feed whose history this one takes over
    first_address: str = ""  # the predecessor's
    had_articles: bool = False  # even before its first fetch: from a predecessor, the mailbox or an import


def recognise(
    document: Document | None, feed: Feed, state: FeedState, removed: Collection[str], store: Store
) -> History:
    """`removed` has the keys of the feeds that are in the database but no longer in rules.yaml."""
    if not document:
        return History()
    listing = store.feeds.listing(state.id) if document.unchanged else {}
    unchanged = {entry: listing[entry] for entry in document.unchanged}
    if not document.items:
        return History(unchanged=unchanged)

    fingerprints = [fingerprint(item) for item in document.items.values()]
    predecessor = _predecessor(fingerprints, removed, store) if removed and not state.was_read else None
    owners = [predecessor, state.id] if predecessor else [state.id]
    # The unchanged entries take part too, since they claim their articles and show which keys are shared.
    settled = store.identities.by_id(unchanged.values())
    candidates = store.identities.candidates(owners, fingerprints)
    candidates = _without_other_discussions(candidates, list(document.items.values()), fingerprints, store)

    def verdicts_given(versions: list[KnownVersion]) -> list[Verdict]:
        listed = [version.fingerprint for version in settled] + fingerprints
        return identify(listed, settled + versions, link_key(document.site), feed.identity)[len(settled) :]

    verdicts = verdicts_given(candidates)
    reread = _reread(list(document.items.values()), fingerprints, verdicts, settled, candidates, store)
    if reread:
        # The other items are judged again, since one of them may have been taken for an edit of these articles.
        renewed = [KnownVersion(version.article, fingerprints[position]) for position, version in reread.items()]
        verdicts = verdicts_given(renewed + candidates)
    items = []
    for position, (entry, item) in enumerate(document.items.items()):
        identified = IdentifiedItem(entry, item, fingerprints[position], verdicts[position], about=about(item))
        if (old := reread.get(position)) and old.article == identified.verdict.article:
            verdict = identified.verdict._replace(reason="release 1.0.0 read it differently")
            identified = identified._replace(verdict=verdict, old_hash=old.fingerprint.hash)
        items.append(_with_stored(identified, feed, entry == document.fragment, store))
    # Feeds list the newest first, which settles the order of items with equal dates.
    items.reverse()
    items.sort(key=lambda each: each.item.published or float("inf"))
    first_address = _first_address(store.feeds.state_of(predecessor)) if predecessor else ""
    imported = store.feeds.imported(state.id, document.aliases)
    had_articles = any(version.same_feed for version in candidates) or store.feeds.has_imported(state.id)
    return History(items, unchanged, imported, predecessor, first_address, had_articles)


def _without_other_discussions(
    candidates: Sequence[KnownVersion], items: Sequence[Item], fingerprints: Sequence[Fingerprint], store: Store
) -> list[KnownVersion]:
    """Two aggregators' entries for one post can differ only in their comments link, which fingerprints leave out."""
    own = {version.article for version in candidates if version.same_feed}
    item_with = {(found.hash, found.link): item for item, found in zip(items, fingerprints, strict=True)}

    def is_other(version: KnownVersion) -> bool:
        item = item_with.get((version.fingerprint.hash, version.fingerprint.link))
        return item is not None and are_other_discussions(item, store.articles.get(version.article).item)

    return [version for version in candidates if version.article in own or not is_other(version)]


def _first_address(state: FeedState) -> str:
    """Release 1.0.0 did not record it. It follows from the key, except for a command."""
    if state.first_address or state.key.startswith("command:"):
        return state.first_address
    return public(state.key) if is_web(state.key) else state.key


def _reread(
    items: Sequence[Item],
    fingerprints: Sequence[Fingerprint],
    verdicts: Sequence[Verdict],
    settled: Sequence[KnownVersion],
    candidates: Sequence[KnownVersion],
    store: Store,
) -> dict[int, KnownVersion]:
    """Returns, by position, the items that seem new or edited only because release 1.0.0 read them differently."""
    taken = {each.article for each in settled} | {each.article for each in verdicts if each.status == "known"}
    old = [each for each in candidates if each.old_reading and each.same_feed and each.article not in taken]
    unknown = {
        position: (items[position].hashed_as or items[position], fingerprints[position])
        for position, verdict in enumerate(verdicts)
        if verdict.status in ("new", "edited") or not verdict.same_feed
    }
    return find_reread(unknown, old, lru_cache(maxsize=16)(store.articles.get)) if old else {}


def _predecessor(fingerprints: Sequence[Fingerprint], removed: Collection[str], store: Store) -> int | None:
    """A new feed that shows what a removed one showed is that feed at another address."""
    enough = min(_SHARED_WITH_PREDECESSOR, len(fingerprints) / 2)
    for (id_, key), shared in store.identities.feeds_with(fingerprints):
        if shared >= enough and key in removed:
            return id_
    return None


def _with_stored(identified: IdentifiedItem, feed: Feed, is_cut_off: bool, store: Store) -> IdentifiedItem:
    """Adds what is stored of the item's article, and how the item differs from that."""
    found, verdict = identified.fingerprint, identified.verdict
    stored = _stored_article(verdict, found, feed.key, store)
    if not stored or verdict.status != "edited" or any(version.hash == found.hash for version in stored.versions):
        return identified._replace(stored=stored)

    article = store.articles.get(stored.id)
    stored_version = next((each for each in stored.versions if each.hash == stored.hash), stored.versions[-1])
    # Half of an item that was once seen whole is no edit.
    edit = Edit.STALE if is_cut_off else weigh_edit(article, stored_version, identified.item, found)
    if feed.scrape and edit is Edit.REPLACES and differs_in_details(article, identified.item):
        edit = Edit.UNNOTICEABLE
    elif feed.identity != "auto" and edit in (Edit.DROPS_TEXT, Edit.OTHER_ARTICLE):
        edit = Edit.REPLACES  # The user has said that the key alone decides.
    elif edit is Edit.DROPS_TEXT and not stored.delivered and stored.queued_folders:
        edit = Edit.OTHER_ARTICLE  # The stored text has not been mailed yet, so it must not be overwritten.
    match edit:
        case Edit.OTHER_ARTICLE:
            verdict = Verdict("new", edit.value)
            stored = _stored_article(verdict, found, feed.key, store)
            return identified._replace(verdict=verdict, stored=stored, thread=article.story)
        case Edit.UNNOTICEABLE | Edit.STALE:
            verdict = verdict._replace(status="known", reason=edit.value)
        case Edit.DROPS_TEXT:
            verdict = verdict._replace(reason=f"{verdict.reason}; {edit.value}")
    return identified._replace(verdict=verdict, stored=stored, edit=edit)


def _stored_article(verdict: Verdict, found: Fingerprint, feed_key: str, store: Store) -> StoredArticle | None:
    id_: int | None = verdict.article
    if verdict.status == "new":
        # An article can be stored under this very key although no rule recognised it.
        id_ = store.articles.id_of(article_key(feed_key, found))
    if not id_:
        return None
    content_hash, date, handled = store.articles.summary(id_)
    delivered = list(store.articles.delivered(id_).values())
    versions, queued_folders = store.identities.versions(id_), store.outbox.folders_of(id_)
    outputs, first_seen = store.outbox.outputs_that_have(id_), store.articles.first_seen(id_)
    return StoredArticle(id_, content_hash, date, handled, versions, delivered, queued_folders, outputs, first_seen)
