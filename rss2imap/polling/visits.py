"""Stores what a round of polls has shown about each site, and reports it. polling/sites.py makes the decisions."""

from collections.abc import Iterable, Iterator, Mapping

from rss2imap.config.settings import Config
from rss2imap.model import MAIL, SiteState
from rss2imap.polling import sites
from rss2imap.polling.health import site_of_feed
from rss2imap.polling.rounds import Failure
from rss2imap.polling.sites import Visit
from rss2imap.runlog import RunLog
from rss2imap.store.database import Store
from rss2imap.text import count


def record_visits(
    visits: Mapping[str, Visit], known: Mapping[str, SiteState], config: Config, store: Store, log: RunLog, now: float
) -> None:
    for name, visit in visits.items():
        before = known.get(name, SiteState())
        site = sites.after_visit(before, visit, now)
        if site == before:
            continue
        notification = sites.notice(name, site, now)
        with store.transaction():
            if notification:
                store.outbox.add_notification(notification, MAIL, config.own_folder(notification.kind))
                site = site._replace(noticed=not site.noticed)
            store.feeds.save_site(name, site)
        if notification and site.noticed:
            log.problem(notification.title)
        elif site.paused != before.paused and (visit.left or sites.was_refused(visit, before, now)):
            log.warning(f"{name} limits requests, so its feeds take turns; it served {count(visit.served, 'feed')}")


def refusals_to_record(
    refused: Iterable[Failure], visits: Mapping[str, Visit], known: Mapping[str, SiteState], now: float
) -> Iterator[Failure]:
    for feed, state, poll in refused:
        name = site_of_feed(feed)
        if recorded := sites.to_record(poll, state, visits[name], known.get(name, SiteState()), now):
            yield feed, state, recorded
