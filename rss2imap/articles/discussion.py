"""Recognises a link aggregator's entry: an item that points to a post, and to a discussion of it on another site."""

import re
from typing import NamedTuple

from turbohtml import Element

from rss2imap.markup.tree import tree_of
from rss2imap.model import Item
from rss2imap.urls import absolute, direct_link, link_key, short_host, site_of

COMMENTS_LABEL = re.compile(r"\W*(?:\d+ )?(?:comments?|discuss(?:ion)?)\W*", re.I)
# Reddit's entries link to their comments, and name the post only under this label.
SUBJECT_LABEL = re.compile(r"\[link]")
_SHORT_BODY = 1500  # characters; a longer body is a post, and a link to comments in it is only a mention
_COMMENT_HOSTS = ("blogger.com", "disqus.com")  # These hold a blog's own comments.


class About(NamedTuple):
    """What an item is about, and where else it is discussed."""

    subject: str = ""  # the address of the page; for an ordinary post, its own
    discussion: str = ""  # the link key of the comments, if they are on another site than the subject

    def is_entry(self) -> bool:
        return bool(self.discussion)


def about(item: Item) -> About:
    named = comments = ""
    names_subject = "[link]" in item.body
    short_body = item.body.lower() if len(item.body) <= _SHORT_BODY else ""
    names_comments = "href" in short_body and ("comment" in short_body or "discuss" in short_body)
    if names_subject or names_comments:
        body = tree_of(item.body)
        named = link_labelled(SUBJECT_LABEL, body, item.base) if names_subject else ""
        comments = link_labelled(COMMENTS_LABEL, body, item.base) if names_comments else ""
    link = direct_link(item.link)
    subject = direct_link(elsewhere) if (elsewhere := item.external or named) else link
    for address in (item.comments, comments, link):
        if subject and address and address != subject and _is_on_another_site(address, subject):
            return About(subject, link_key(address))
    return About(subject)


def link_labelled(label: re.Pattern[str], body: Element, base: str) -> str:
    """Return the web address of the first link whose whole text is the label, or "" if there is none."""
    links = (link for link in body.find_all("a") if label.fullmatch(link.text.strip()))
    return next(filter(None, (absolute(link.attr("href") or "", base) for link in links)), "")


def are_other_discussions(first: Item, second: Item) -> bool:
    """Return whether two items with equal words and links still lead the reader to different discussions."""
    ours, theirs = about(first).discussion, about(second).discussion
    if ours and theirs:
        return ours != theirs
    # A feed that passes an item on may leave out its comments link, but keeps its guid.
    return bool(ours or theirs) and not (first.guid and first.guid == second.guid)


def _is_on_another_site(address: str, subject: str) -> bool:
    return short_host(address) != short_host(subject) and site_of(address) not in (site_of(subject), *_COMMENT_HOSTS)
