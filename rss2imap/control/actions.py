"""Carries out one request. Doing any of these twice has the same effect on rules.yaml as doing it once."""

import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from rss2imap.articles.rules import possible_folders
from rss2imap.config import edit, save
from rss2imap.config.load import parse
from rss2imap.config.settings import Config, Feed
from rss2imap.control.request import MailedAddress
from rss2imap.discovery.discover import Found, discover
from rss2imap.errors import Error
from rss2imap.fulltext.page import readable_page
from rss2imap.markup.scan import headline
from rss2imap.masking import public
from rss2imap.model import Item
from rss2imap.text import count, shorten
from rss2imap.urls import is_web, link_key, without_trackers

_MAX_CATEGORY = 100  # characters


class OurArticle(NamedTuple):
    """The request is one of our own mails."""

    link: str
    feed: Feed | None  # None if it has been removed


class Receipt(NamedTuple):
    title: str
    text: str
    changed_rules: bool = False


class Actions:
    def __init__(self, config: Config, titles: dict[str, str], warn: Callable[[str], None]) -> None:
        self._config, self._titles, self._warn = config, titles, warn
        self._untrusted = config.feed_for_requests()

    def carry_out(self, action: str, request: MailedAddress | OurArticle) -> Receipt | Item:
        """Returns the page for "Save". Raises Error with the reason if the request fails."""
        if action == "Save":
            return self._save(request)
        return self._subscribe(request) if action == "Subscribe" else self._unsubscribe(request)

    def _subscribe(self, request: MailedAddress | OurArticle) -> Receipt:
        if isinstance(request, OurArticle):
            if request.feed and request.feed.polling.paused:
                return self._resume(request.feed)
            address, category = _checked(request.link), ""
        else:
            address, category = _checked(request.address), request.category
        if listed := self._config.feed_at(address):
            return self._resume(listed)
        found = self._discover(address)
        if listed := self._config.feed_at(found.url):
            return self._resume(listed)
        return self._add(found, category)

    def _unsubscribe(self, request: MailedAddress | OurArticle) -> Receipt:
        feed = request.feed if isinstance(request, OurArticle) else self._feed_behind(_checked(request.address))
        if not feed:
            raise Error("no feed in rules.yaml belongs to it")
        if feed.polling.paused:
            return Receipt(f"{self._name(feed)} is paused already", feed.address)
        self._change_rules(lambda text: edit.with_options(text, feed.key, {"paused": True}, self._config.file))
        advice = "Its mail stays. To resume it, move one of its mails to the Subscribe folder."
        return Receipt(f"Paused {self._name(feed)}", f"{feed.address}\n\n{advice}", changed_rules=True)

    def _save(self, request: MailedAddress | OurArticle) -> Item:
        if isinstance(request, OurArticle):
            return readable_page(_checked(request.link), request.feed or self._untrusted, self._warn)
        return readable_page(_checked(request.address), self._untrusted, self._warn)

    def _discover(self, address: str) -> Found:
        """An article's page may not name the feed that its site's front page does."""
        try:
            return discover(address, self._untrusted.http)[0]
        except Error:
            if urljoin(address, "/") != address:
                with suppress(Error):
                    return discover(urljoin(address, "/"), self._untrusted.http)[0]
            raise

    def _add(self, found: Found, category: str) -> Receipt:
        if len(category) > _MAX_CATEGORY:
            raise Error(f"its category is too long: the limit is {_MAX_CATEGORY} characters")
        entry: dict[str, object] = {"url": edit.literal(_checked(without_trackers(found.url)))}
        if category:
            entry["category"] = edit.literal(category)
        if found.is_scraped:
            entry["scrape"] = True
        entry["guarded"] = True
        if self._untrusted.http.allow_private:
            entry["allow_private"] = True
        title = shorten(found.document.title, 200) or public(found.url)
        folders: list[str] = []

        def with_the_feed(text: str) -> str:
            edited = edit.with_feeds(text, [entry], self._config.file)
            config = parse(edited, self._config.file, os.environ, strict=False)
            folders.extend(possible_folders(config.feeds[-1], config.feeds[-1].origin(title), config.rules))
            # There its articles would become requests in their turn, or pass for receipts.
            if any(map(config.is_own_folder, [*folders, f"{config.root}/{category}"])):
                raise Error("its mail would go to one of rss2imap's own folders; choose another category")
            return edited

        self._change_rules(with_the_feed)
        articles = count(len(found.document.items), "article")
        text = f"{public(found.url)}\n\nIt has {articles} now, and its mail goes to {folders[-1]}."
        if found.is_scraped:
            newest = "\n".join(f"- {headline(item)}" for item in list(found.document.items.values())[:3])
            text += f"\n\nThe page has no feed, so it is scraped. Its list of posts starts with:\n\n{newest}"
        return Receipt(f"Subscribed to {title}", text, changed_rules=True)

    def _resume(self, feed: Feed) -> Receipt:
        if not feed.polling.paused:
            return Receipt(f"Subscribed to {self._name(feed)} already", feed.address)
        change = {"paused": False if self._config.defaults.polling.paused else None}
        self._change_rules(lambda text: edit.with_options(text, feed.key, change, self._config.file))
        return Receipt(f"Resumed {self._name(feed)}", feed.address, changed_rules=True)

    def _feed_behind(self, address: str) -> Feed | None:
        """The address may be the feed's own, or that of a page which names it, or of its only site."""
        if listed := self._config.feed_at(address):
            return listed
        with suppress(Error):
            for found in discover(address, self._untrusted.http):
                if listed := self._config.feed_at(found.url):
                    return listed
        # Many feeds can share a host, so a page counts only if it is the front page or lies below the feed's folder.
        page = link_key(address)
        on_site = [
            feed
            for feed in self._config.feeds
            if feed.url and "?" not in feed.url and f"{page}/".startswith(link_key(feed.url).rpartition("/")[0] + "/")
        ]
        if len(on_site) > 1:
            raise Error("several feeds belong to that site; move one of the feed's own mails to Unsubscribe instead")
        return on_site[0] if on_site else None

    def _change_rules(self, change: Callable[[str], str]) -> None:
        file = os.path.realpath(self._config.file)
        # The file is replaced and not written to, so its own mode would not stop the change.
        is_writable = os.stat(file).st_mode & stat.S_IWUSR and os.access(file, os.W_OK)
        if not (is_writable and os.access(os.path.dirname(file), os.W_OK)):
            raise Error(f"{os.path.basename(file)} is read-only, so the feed list cannot be changed from the mailbox")
        save.change(self._config.file, change)

    def _name(self, feed: Feed) -> str:
        return feed.origin(self._titles.get(feed.key, "")).name


def _checked(address: str) -> str:
    if not is_web(address):
        raise Error("it has no address that starts with http:// or https://")
    if "@" in urlsplit(address).netloc or re.search(r"\$\{", address):
        raise Error("an address with a login or a variable can only be added in rules.yaml")
    return address
