import gzip
import io
import threading

from rss2imap.config.settings import Feed
from rss2imap.model import FeedState, Poll
from rss2imap.polling import pool
from tests.support.gateway import eventually


def feeds_at(urls):
    return [(Feed(url, url, url), FeedState(url)) for url in urls]


def test_64_slow_feeds_are_fetched_at_a_time():
    all_waiting = threading.Barrier(64)
    threads = set()

    def fetch(feed, state):
        threads.add(threading.current_thread())
        all_waiting.wait(30)
        return Poll(status=304)

    feeds = feeds_at(f"https://site{number}.example/" for number in range(2 * 64))
    with pool.Pool(feeds, {}, fetch, site_connections=4) as responses:
        assert {feed for feed, _, _ in responses} == {feed for feed, _ in feeds}
    assert len(threads) == 64


def test_every_feed_of_quick_sites_is_fetched_once_and_the_threads_end():
    fetched, threads = [], set()

    def fetch(feed, state):
        fetched.append(feed.url)
        threads.add(threading.current_thread())
        return Poll(status=304) if len(fetched) % 3 else Poll(error="no answer")

    urls = [f"https://site{number % 7}.example/{number}" for number in range(200)]
    with pool.Pool(feeds_at(urls), {}, fetch, site_connections=4) as responses:
        assert len(list(responses)) == len(urls)
    assert sorted(fetched) == sorted(urls)
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()


def test_a_feed_that_hangs_does_not_hold_up_the_rest_of_a_quick_site():
    last_is_fetched = threading.Event()

    def fetch(feed, state):
        if feed.url.endswith("/4"):
            assert last_is_fetched.wait(30)
        elif feed.url.endswith("/9"):
            last_is_fetched.set()
        return Poll(status=304)

    with pool.Pool(
        feeds_at(f"https://site.example/{n}" for n in range(10)), {}, fetch, site_connections=2
    ) as responses:
        assert len(list(responses)) == 10


def test_heavy_documents_wait_for_a_light_one_that_arrives_later():
    bodies = {"packed": gzip.compress(b"x"), "long": b"x" * (2 << 20), "many": b"<item/>" * 1000, "light": b"<rss/>"}
    heavy_are_in = threading.Semaphore(0)

    def fetch(feed, state):
        name = feed.url.rpartition("/")[2]
        if name == "light":
            assert all(heavy_are_in.acquire(timeout=30) for _ in range(3))
        else:
            heavy_are_in.release()
        return Poll(io.BytesIO(bodies[name]))

    with pool.Pool(feeds_at(f"https://{name}.example/{name}" for name in bodies), {}, fetch, 2) as responses:
        read = [poll.body.read() for _, _, poll in responses]
    assert read == [bodies[name] for name in ("light", "many", "long", "packed")]


def test_fetching_waits_for_the_reader_and_the_threads_end_with_a_pass_that_is_cut_short():
    threads = []

    def fetch(feed, state):
        threads.append(threading.current_thread())
        return Poll(status=304)

    with pool.Pool(feeds_at(f"https://site{number}.example/" for number in range(500)), {}, fetch, 4):
        eventually(lambda: len(threads) > 64)
    eventually(lambda: not any(thread.is_alive() for thread in threads))
    assert len(threads) < 100
