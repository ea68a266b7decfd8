"""Arranges the articles that were held for a digest: the stories that feeds share, and then each feed's own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rss2imap.articles.fingerprint import hash_of
from rss2imap.model import FEED_DIGEST_KEY, Notification, Route, StorySummary
from rss2imap.text import count, shorten


class Teaser(NamedTuple):
    key: str  # the article's
    date: int
    route: Route
    shown: StorySummary


def front_page(teasers: Sequence[Teaser], feed_order: Sequence[str], now: float) -> Notification:
    """`feed_order` has the feeds' keys as rules.yaml lists them."""
    by_story: dict[str, list[Teaser]] = defaultdict(list)
    for each in sorted(teasers, key=lambda each: each.date):
        by_story[each.shown.story].append(each)
    shared = sorted((story for story in by_story.values() if len(_feeds(story)) > 1), key=lambda s: -len(_feeds(s)))
    place = {key: position for position, key in enumerate(feed_order)}
    rest = [each for story in by_story.values() if len(_feeds(story)) == 1 for each in story]
    rest.sort(key=lambda each: (place.get(each.route.origin.key, len(place)), each.route.origin.key, -each.date))

    route, has_one_feed = teasers[0].route, len(_feeds(teasers)) == 1
    is_for_folder = isinstance(route.mail_options.digest, tuple)
    stories = [merged([each.shown for each in story])._replace(section="In several feeds") for story in shared]
    for each in rest:
        stories.append(each.shown._replace(section=each.shown.sources[0].publisher if is_for_folder else ""))
    if is_for_folder:
        name = route.folder.rpartition("/")[2]
        more = f", and {len(teasers) - 1:,} more" if len(teasers) > 1 else ""
        title, sender = f"{name}: {shorten(stories[0].headline, 80)}{more}", f"{name} digest"
    else:
        name = route.origin.name
        title, sender = f"{name}: {count(len(teasers), 'article')}", name
    contents = count(len(teasers), "article") + ("" if has_one_feed else f" from {len(_feeds(teasers))} feeds")
    # The key depends on the articles alone, so that a digest that is made twice is found in its folder.
    key = FEED_DIGEST_KEY + hash_of(*sorted(each.key for each in teasers))
    return Notification(
        key, "digest", title, int(now), stories=tuple(stories), sender=sender, heading=name, contents=contents
    )


def merged(reports: Sequence[StorySummary]) -> StorySummary:
    """The first report with an opening leads, so that a post comes before an aggregator's bare link to it."""
    lead = next((each for each in reports if each.summary), reports[0])
    return lead._replace(
        sources=(*lead.sources, *(source for each in reports if each is not lead for source in each.sources)),
        pictures=next(filter(None, (each.pictures for each in (lead, *reports))), ()),
    )


def _feeds(teasers: Iterable[Teaser]) -> set[str]:
    return {each.route.origin.key for each in teasers}
