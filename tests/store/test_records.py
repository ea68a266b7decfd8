import pytest

from rss2imap.model import FeedState, Item
from rss2imap.store import records

NOT_IN_THE_JSON = {Item: {"body", "full_text", "first_seen"}, FeedState: {"key", "id"}}


@pytest.mark.parametrize("record", records.STORED_KEYS, ids=lambda record: record.__name__)
def test_every_field_of_a_stored_record_has_a_key(record):
    assert records.STORED_KEYS[record].keys() == set(record._fields) - NOT_IN_THE_JSON.get(record, set())


def test_a_route_is_stored_under_the_released_keys():
    released = (
        '{"origin":{"key":"k","name":"n","address":"a","category":"c"},"folder":"F","flags":["x"],"drop":true,'
        '"to":["hook"],"style":{"updates":"reply","images":"none","attach":true,"full_text":true,"subject":"s",'
        '"sender":"f","stylesheet":"own.css","thread":false,"expire":5.0,"digest":7.0},"reason":"r"}'
    )
    assert records.dump_route(records.load_route(released)) == released


def test_a_feeds_state_is_stored_under_the_released_keys():
    released = (
        '{"title":"t","etag":"e","modified":"m","digest":"d","fragment":1,"was_read":true,"moved_to":"u",'
        '"polled":2.0,"succeeded":3.0,"arrivals":[4],"jitter":0.1,"ttl":5,"fresh_for":6,"retry_after":7,'
        '"failures":8,"failing_since":9.0,"error":"x","gone":true,"noticed":true}'
    )
    assert records.dump(records.load(FeedState, released, key="k", id=1)) == released
