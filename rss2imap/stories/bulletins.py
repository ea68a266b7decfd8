"""Articles as story reports, and as bulletins."""

from collections.abc import Sequence

from rss2imap.articles.links import site_of, without_trackers
from rss2imap.articles.markup import headline, visible_text
from rss2imap.config.settings import Feed
from rss2imap.model import Article, Bulletin, Item, Origin, Report, Source, Topic
from rss2imap.stories.tokens import opening
from rss2imap.text import count, shorten


def report_of(item: Item, date: int, feed: Feed, origin: Origin, story: str, backlog: bool) -> Report:
    """The publisher is the site that the article is on: a feed's own address may be a service that many share."""
    return Report(
        title=shorten(headline(item), 200),
        opening=opening(visible_text(item.body)),
        publisher=feed.publisher.casefold() or site_of(item.link) or site_of(feed.url) or feed.address,
        time=date,
        story=story,
        link=without_trackers(item.link),
        feed=feed.key,
        name=feed.publisher or origin.name,
        tier=feed.tier,
        backlog=backlog,
    )


def article_bulletin(article: Article, origin: Origin) -> Bulletin:
    topic = _topic(article, origin)
    return Bulletin(f"article-{article.key}", "article", topic.headline, article.date, topics=(topic,))


def bundle_bulletin(articles: Sequence[Article], origin: Origin, now: float) -> Bulletin:
    topics = tuple(_topic(article, origin) for article in articles)
    title = f"{origin.name}: {count(len(topics), 'article')}"
    return Bulletin(f"bundle-{articles[0].key}-{int(now)}", "digest", title, int(now), topics=topics)


def _topic(article: Article, origin: Origin) -> Topic:
    title, text = headline(article.item), shorten(visible_text(article.item.body), 300)
    return Topic(title, (Source(origin.name, title, without_trackers(article.item.link)),), text, article.story)
