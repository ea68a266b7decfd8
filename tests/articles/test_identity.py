"""Each case names the rule that must decide it, so no rule can be taken out unnoticed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rss2imap.articles import identity
from rss2imap.articles.edits import Edit
from rss2imap.articles.fingerprint import fingerprint
from rss2imap.config.load import parse
from rss2imap.ingest.apply import apply
from rss2imap.ingest.decide import decide
from rss2imap.ingest.recognise import recognise
from rss2imap.model import Document, FeedState, Item, KnownVersion, Media, Poll
from rss2imap.store.database import open_store
from rss2imap.text import DAY, HOUR
from tests.support.posts import post, prose

MIDNIGHT = 1_700_006_400
FIRST = MIDNIGHT + 101
HOURS_LATER, DAYS_LATER, EARLIER = FIRST + 3 * HOUR, FIRST + 3 * DAY, FIRST - HOUR
HOME = "https://journal.example/"
BARE = {"guid": None, "link": None, "title": None, "date": None}
KEYLESS = {"guid": None, "link": None}
NEW_KEYS = {"guid": "x", "link": HOME + "x"}
UNDATED = {"date": None}
TEASER = {"title": "Quake kills 3 in Lisbon", "body": prose("teaser", 12)}
REWORDED = {"title": "Toll of Lisbon quake rises overnight", "body": prose("reworded", 12)}
UNRELATED = {"title": "Oil price falls", "body": prose("unrelated", 12)}
STORY = {"link": HOME + "2023/11/quake-hits-lisbon"}
STATUS = {"title": "All is well", "body": "Resolved."}

NEW = ("new", "not seen before")
KEY_REUSED = ("new", "another article under a known guid or link")
OTHER_TEXT = ("new", Edit.OTHER_ARTICLE.value)
UNNOTICEABLE = ("known", Edit.UNNOTICEABLE.value)
UNCHANGED = ("known", "nothing changed")
EDITED = ("edited", "edit under the same keys")


def item(number, **changes):
    fields = post(number, **{"date": FIRST + number - 1} | changes)
    media = [Media(fields[key], kind) for key, kind in (("audio", "audio"), ("thumbnail", "image")) if key in fields]
    texts = {key: fields[key] or "" for key in ("guid", "link", "title", "body")}
    return Item(**texts, published=fields["date"], media=tuple(media), updated=fields.get("updated"))


def verdicts_after(*documents, option="auto", pruned=False):
    """Ingests the documents in turn, and returns the status and the reason for each item of the last."""
    config = parse(f"maildir: m\nfeeds: [{{url: feed.xml, identity: {option}}}]", "/rules.yaml", {})
    (feed,), now = config.feeds, FIRST + 10 * DAY
    with open_store("", "scratch") as store:
        state = FeedState(feed.key, store.feeds.id_of(feed.key))
        for items in documents:
            document = Document("Journal", HOME, dict(enumerate(items, 1)))
            history = recognise(document, feed, state, (), store)
            plan = decide(feed, state, Poll(), document, history, config, False, now, 0.5)
            apply(plan, store)
            state = plan.state
            if pruned:
                store.outbox._sql("DELETE FROM outbox")
                store.articles.prune_bodies(now + 1)
    return [(each.verdict.status, each.verdict.reason) for each in sorted(history.items)]


def statuses_after(*documents, **options):
    return " ".join(status for status, _ in verdicts_after(*documents, **options))


# In these cases the feed has one item, which is shown first one way and then another.
ALONE = {
    "markup changes": ({"body": "<p>a &amp; <b>b</b></p>"}, {"body": "<div>a &#38;\n b</div><!-- 7 -->"}, UNCHANGED),
    "a counting pixel changes": ({"plus": '<img src="/1" width="1">'}, {"plus": '<img src="/2" width="1">'}, UNCHANGED),
    "a guid appears": ({"guid": None}, {}, UNCHANGED),
    "an undated episode is signed anew": (
        BARE | {"audio": HOME + "get?id=1&token-time=1&token-hash=ab"},
        BARE | {"audio": HOME + "get?id=1&token-time=2&token-hash=cd"},
        UNCHANGED,
    ),
    "a bare picture gets past a cache": (
        BARE | {"body": '<img src="/a.png?r=1">'},
        BARE | {"body": '<img src="/a.png?r=2">'},
        UNCHANGED,
    ),
    "the link of an undated note is signed anew": (
        STATUS | UNDATED | {"guid": None, "link": HOME + "a?expires=1"},
        STATUS | UNDATED | {"guid": None, "link": HOME + "a?expires=2"},
        UNCHANGED,
    ),
    "the date is bumped": ({}, {"date": DAYS_LATER}, ("known", "same content and keys")),
    "the link and the date change": ({}, {"link": HOME + "x", "date": DAYS_LATER}, ("known", "same content and keys")),
    "a keyless note is redated": (
        KEYLESS | STATUS,
        KEYLESS | STATUS | {"date": DAYS_LATER},
        ("known", "same content and keys"),
    ),
    "the guid changes": ({}, {"guid": "x"}, ("known", "same content and date")),
    "both keys change": ({}, NEW_KEYS, ("known", "same content and date")),
    "both keys of a note change": (STATUS, STATUS | NEW_KEYS, ("known", "same content and date")),
    "the site moves with its pictures": (
        {"plus": f'<img src="{HOME}a.png">'},
        {"plus": '<img src="https://img.b.example/a.png">', "guid": "x", "link": "https://b.example/1"},
        ("known", "same content and date"),
    ),
    "an undated note gets a random guid": (
        STATUS | UNDATED,
        STATUS | UNDATED | {"guid": "x"},
        ("known", "same content and link"),
    ),
    "an undated post changes both keys": (UNDATED, UNDATED | NEW_KEYS, ("known", "same content without a date")),
    "an undated note comes again": (STATUS | UNDATED, STATUS | UNDATED | NEW_KEYS, NEW),
    "a note comes again on the same day": (STATUS | {"date": MIDNIGHT}, STATUS | NEW_KEYS | {"date": MIDNIGHT}, NEW),
    "new keys and a new date": ({}, NEW_KEYS | {"date": DAYS_LATER}, NEW),
    "a long report comes again at its link": ({}, {"guid": "x", "date": DAYS_LATER}, KEY_REUSED),
    "text changes with no keys": (KEYLESS, KEYLESS | {"plus": "Correction."}, ("edited", "edit without keys")),
    "the title changes with no keys": (KEYLESS, KEYLESS | {"title": "Better"}, ("edited", "edit without keys")),
    "text changes as the site moves": ({}, NEW_KEYS | {"plus": "Correction."}, ("edited", "edit as the feed moves")),
    "the site moves and the date with it": (
        {},
        {"guid": "x", "link": "https://b.example/?p=1", "date": DAYS_LATER},
        ("known", "same content as the site moves"),
    ),
    "the new site adds a footer": (
        {},
        {"guid": "x", "link": "https://b.example/?p=1", "date": EARLIER, "plus": "First shown on B."},
        ("edited", "edit as the site moves"),
    ),
    "two adverts of one day": ({"date": MIDNIGHT}, NEW_KEYS | {"date": MIDNIGHT, "plus": "Nights."}, NEW),
    "headline and teaser are reworded within hours": (TEASER, REWORDED | {"date": HOURS_LATER}, EDITED),
    "a headline counts on within hours": (
        TEASER,
        TEASER | {"title": "Quake kills 12 in Lisbon", "date": HOURS_LATER},
        EDITED,
    ),
    "an undated headline is reworded": (TEASER | UNDATED, TEASER | UNDATED | {"title": "Toll rises"}, EDITED),
    "a download page shows the next version": (
        {"guid": None, "title": "Tool 2.4.1 released"},
        {"guid": None, "title": "Tool 2.4.2 released", "date": HOURS_LATER},
        KEY_REUSED,
    ),
    "an undated download page shows the next version": (
        UNDATED | {"title": "Tool 2.4"},
        UNDATED | {"title": "Tool 2.5"},
        KEY_REUSED,
    ),
    "an undated quotation of the day": (TEASER | UNDATED, TEASER | UNDATED | {"body": prose(2, 12)}, KEY_REUSED),
    "a thread shows its last reply": ({}, {"body": prose(2, 60), "date": HOURS_LATER}, OTHER_TEXT),
    "the next story has a parameter that looks like a signature": (
        TEASER | {"guid": None, "link": HOME + "story?session_id=1"},
        REWORDED | {"guid": None, "link": HOME + "story?session_id=2", "date": HOURS_LATER},
        NEW,
    ),
    "the next episode differs only in its query": (
        {"audio": HOME + "play.mp3?x=1"},
        {"audio": HOME + "play.mp3?x=2", "date": DAYS_LATER},
        KEY_REUSED,
    ),
    "an undated picture is chosen by its query": (
        BARE | {"body": '<img src="/strip.png?id=1">'},
        BARE | {"body": '<img src="/strip.png?id=2">'},
        NEW,
    ),
    "two warnings share a link and stock words": (
        UNDATED | {"title": "Flood warning for Avon"},
        UNDATED | {"title": "Flood warning for Kent", "guid": "x"},
        KEY_REUSED,
    ),
    "only the picture differs": (BARE | {"body": '<img src="/a.png">'}, BARE | {"body": '<img src="/b.png">'}, NEW),
    "only the enclosure differs": (KEYLESS | {"audio": HOME + "a"}, KEYLESS | {"audio": HOME + "b"}, NEW),
    "only the enclosure's query differs": (
        BARE | {"audio": HOME + "get?id=1"},
        BARE | {"audio": HOME + "get?id=2"},
        NEW,
    ),
    "only the target differs": (
        BARE | {"body": '<a href="/a">This</a>'},
        BARE | {"body": '<a href="/b">This</a>'},
        NEW,
    ),
    "only a link, and another": (
        BARE | {"body": None, "link": HOME + "a"},
        BARE | {"body": None, "link": HOME + "b"},
        NEW,
    ),
}
# In these cases an older item stands unchanged beside the one that changes.
AMONG_OTHERS = {
    "the guid and the date change": ({}, {"guid": "x", "date": DAYS_LATER}, ("known", "same content and link")),
    "a status comes again at its link": (STATUS, STATUS | {"guid": "x", "date": DAYS_LATER}, KEY_REUSED),
    "the date in the link is corrected": (
        {"guid": None, "link": HOME + "2023/11/15/a-post"},
        {"guid": None, "link": HOME + "2023/11/18/a-post", "date": DAYS_LATER},
        ("known", "same content and slug"),
    ),
    "a notice comes again after it has left the feed": (
        {"guid": None, "link": HOME + "2023/01/15/a-post", "date": FIRST - 300 * DAY},
        {"guid": None, "link": HOME + "2023/11/18/a-post", "date": DAYS_LATER},
        NEW,
    ),
    "a sibling is posted in the same second": ({}, NEW_KEYS | {"plus": "Nights."}, NEW),
    "text is added": ({}, {"plus": "Correction."}, EDITED),
    "text is added and the date bumped": ({}, {"plus": "Correction.", "date": DAYS_LATER}, EDITED),
    "a teaser becomes the article": ({"body": "Coming soon."}, {}, EDITED),
    "a headline alone is reworded": (TEASER | {"body": None}, REWORDED | {"body": None}, EDITED),
    "a headline alone gives way to another story": (TEASER | {"body": None}, UNRELATED | {"body": None}, OTHER_TEXT),
    "a teaser gives way to another story": (TEASER, UNRELATED | {"date": HOURS_LATER}, OTHER_TEXT),
    "the next warning keeps keys and title": (TEASER, TEASER | {"body": prose(2, 12), "date": HOURS_LATER}, OTHER_TEXT),
    "the next warning names another place": (
        {"title": "Flood warning for Avon", "body": prose(1, 20)},
        {"title": "Flood warning for Kent", "body": prose(2, 20), "date": HOURS_LATER},
        OTHER_TEXT,
    ),
    "a story's own page gets another teaser": (
        TEASER | STORY,
        TEASER | STORY | {"body": f"Lisbon {prose(2, 11)}"},
        EDITED,
    ),
    "a story's own page gets an unrelated text": (TEASER | STORY, TEASER | STORY | {"body": prose(2, 12)}, OTHER_TEXT),
    "a post is removed before its mail has gone out": (TEASER | STORY, TEASER | STORY | {"body": "[gone]"}, OTHER_TEXT),
    "an undated teaser is reworded": (TEASER | UNDATED, REWORDED | UNDATED, EDITED),
    "a headline is reworded after days": (TEASER, TEASER | {"title": "Toll rises", "date": DAYS_LATER}, EDITED),
    "a headline and its thumbnail change": (
        TEASER | {"thumbnail": HOME + "a.jpg"},
        REWORDED | {"thumbnail": HOME + "b.jpg", "date": HOURS_LATER},
        EDITED,
    ),
    "the episode is uploaded again": ({"audio": HOME + "a.mp3"}, {"audio": HOME + "b.mp3"}, EDITED),
    "a comic is redrawn": ({"body": '<img src="/a.png">'}, {"body": '<img src="/b.png">'}, EDITED),
    "a sign changes a number": ({"plus": "Low of 5 degrees"}, {"plus": "Low of -5 degrees"}, EDITED),
    "a point changes a number": ({"plus": "Up 35 metres"}, {"plus": "Up 3.5 metres"}, EDITED),
    "a symbol changes": ({"title": "Build ✅"}, {"title": "Build ❌"}, EDITED),
    "headline and slug change": (TEASER, REWORDED | {"link": HOME + "x"}, ("edited", "edit under a new link")),
    "headline, slug and date change": (
        TEASER,
        TEASER | {"title": "Toll rises", "link": HOME + "x", "date": HOURS_LATER},
        ("edited", "edit under a new link"),
    ),
    "a guid is a position in the list": (TEASER, REWORDED | {"link": HOME + "x", "date": HOURS_LATER}, KEY_REUSED),
    "a guid is reused over a stock text": ({}, {"title": "Other", "link": HOME + "x", "date": DAYS_LATER}, KEY_REUSED),
    "the guid is made from the text": ({}, {"plus": "Correction.", "guid": "x"}, ("edited", "edit under a new guid")),
    "text, guid and date change": (
        {},
        {"plus": "Correction.", "guid": "x", "date": DAYS_LATER},
        ("edited", "edit under a new guid"),
    ),
    "a forecast keeps link and title": (
        {},
        {"guid": "x", "body": f"{prose(1, 45)} {prose(2, 15)}", "date": DAYS_LATER},
        KEY_REUSED,
    ),
    "a series numbers its parts": (
        {"title": "Tides for day 1"},
        {"title": "Tides for day 2", "date": DAYS_LATER},
        KEY_REUSED,
    ),
    "a horoscope keeps keys and title": (TEASER, TEASER | {"body": prose(2, 12), "date": DAYS_LATER}, KEY_REUSED),
    "keys are reused days later": (TEASER, UNRELATED | {"date": DAYS_LATER}, KEY_REUSED),
    "a bulletin keeps all but its recording": (
        {"audio": HOME + "a"},
        {"audio": HOME + "b", "date": HOURS_LATER},
        KEY_REUSED,
    ),
    "a comic keeps its keys": (
        {"body": '<img src="/a.png">'},
        {"body": '<img src="/b.png">', "date": DAYS_LATER},
        KEY_REUSED,
    ),
    "guid, link and date are reused": ({}, {"title": "Other", "body": prose(2, 50)}, OTHER_TEXT),
    "keys are reused under a long preamble": (
        {"body": prose("advert", 250), "plus": prose(1, 400)},
        {"body": prose("advert", 250), "plus": prose(2, 400), "title": "Other"},
        OTHER_TEXT,
    ),
    "a long passage is cut before the first mail has gone out": ({"plus": prose(2, 45)}, {}, OTHER_TEXT),
    "a short passage is cut": ({"plus": prose(2, 35)}, {}, EDITED),
    "letter case changes": ({"title": "Ferry Firm Warns"}, {"title": "Ferry firm warns"}, UNNOTICEABLE),
    "punctuation changes": ({"title": "'No' - says firm"}, {"title": "‘No’, says firm."}, UNNOTICEABLE),
    "the thumbnail changes": ({"thumbnail": HOME + "a.jpg"}, {"thumbnail": HOME + "b.jpg"}, UNNOTICEABLE),
    "a picture beside the text changes": ({"plus": '<img src="/a.png">'}, {"plus": '<img src="/b.png">'}, UNNOTICEABLE),
    "an edit corrects the date backwards": ({}, {"plus": "Correction.", "date": EARLIER}, EDITED),
    "a garbled copy shows": ({"title": "Grüße"}, {"title": "GrÃ¼ÃŸe"}, ("known", Edit.STALE.value)),
}


@pytest.mark.parametrize("case", ALONE)
def test_a_feed_of_one_item(case):
    before, after, verdict = ALONE[case]
    assert verdicts_after([item(1, **before)], [item(1, **after)]) == [verdict]


@pytest.mark.parametrize("case", AMONG_OTHERS)
def test_one_item_changes_among_others(case):
    before, after, verdict = AMONG_OTHERS[case]
    older = item(9, date=FIRST - DAY)
    assert verdicts_after([item(1, **before), older], [item(1, **after), older]) == [verdict, UNCHANGED]


def test_every_rule_decides_some_case():
    pinned = {reason for _, _, (_, reason) in (*ALONE.values(), *AMONG_OTHERS.values())}
    assert {rule.reason for rule in (*identity.SAME_CONTENT, *identity.EDITS)} <= pinned


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        pytest.param({"plus": "Correction."}, EDITED, id="an edit"),
        pytest.param({"body": prose(2, 60)}, OTHER_TEXT, id="another text"),
        pytest.param({"thumbnail": HOME + "b.jpg"}, UNNOTICEABLE, id="a thumbnail"),
    ],
)
def test_an_edit_is_weighed_after_the_old_text_has_been_pruned(after, verdict):
    assert verdicts_after([item(1)], [item(1, **after)], pruned=True) == [verdict]


def test_a_key_that_was_once_split_is_believed_again():
    second = {"title": "Other", "body": prose(2, 50)}
    assert verdicts_after([item(1)], [item(1, **second)], [item(1, **second, plus="Correction.")]) == [EDITED]


def test_a_key_that_the_document_shares_identifies_nothing():
    def note(number):
        return item(number, guid="x", link=None, body=prose(number, 10))

    assert statuses_after([note(1), note(2)], [note(3), note(4)]) == "new new"


def test_a_link_to_the_home_page_identifies_nothing():
    keys = {"guid": None, "link": HOME}
    assert statuses_after([item(1, **keys | TEASER)], [item(1, **keys | REWORDED, date=HOURS_LATER)]) == "new"


def test_an_edit_is_found_among_items_that_share_their_keys():
    shared = {"guid": "x", "link": HOME}
    first = [item(1, **shared), item(2, **shared)]
    assert statuses_after(first, [item(3, **shared), item(1, **shared, plus="More."), first[1]]) == "new edited known"


@pytest.mark.parametrize("body", ["Backup done.", prose("blurb", 60)], ids=["nightly reports", "chapters with a blurb"])
def test_a_feed_that_turns_over_with_the_same_words_is_new(body):
    def document(day):
        return [
            item(n, body=body, guid=f"{day}-{n}", link=f"{HOME}{day}/{n}", date=FIRST + day * DAY + n) for n in range(3)
        ]

    assert statuses_after(document(1), document(2)) == "new new new"


def test_a_feed_that_stamps_new_guids_and_dates_on_everything_is_known_by_its_links():
    def document(run):
        return [item(n, body="Short", guid=f"{run}-{n}", date=FIRST + run * HOUR) for n in range(3)]

    assert statuses_after(document(1), document(2)) == "known known known"


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        pytest.param({"body": "Short"}, {"body": "Short"}, "known", id="short items with round dates"),
        pytest.param(
            {"body": "Short", "date": None}, {"body": "Short", "date": None}, "known", id="short undated items"
        ),
        pytest.param({}, {"plus": "Now at our new home."}, "edited", id="the footer changes"),
        pytest.param({"audio": HOME + "old.mp3"}, {"audio": HOME + "new.mp3"}, "edited", id="the recordings move too"),
    ],
)
def test_a_whole_feed_moves(before, after, status):
    old = [item(n, **{"date": MIDNIGHT} | before) for n in range(3)]
    new = [item(n, **{"date": MIDNIGHT, "guid": f"x{n}", "link": f"{HOME}x{n}"} | after) for n in range(3)]
    assert statuses_after(old, new).split() == [status] * 3


@pytest.mark.parametrize(
    ("count", "body", "site", "shift"),
    [
        pytest.param(3, None, HOME, HOUR, id="another time zone"),
        pytest.param(3, "Short", HOME, -HOUR, id="short items, dated back"),
        pytest.param(3, "Short", "https://b.example/", 9 * DAY, id="short items on another site"),
        pytest.param(6, None, HOME, 9 * DAY, id="dated by their import"),
    ],
)
def test_a_site_moves_and_all_dates_change(count, body, site, shift):
    text = {"body": body} if body else {}
    old = [item(n, **text) for n in range(count)]
    new = [item(n, **text, guid=f"x{n}", link=f"{site}?p={n}", date=FIRST + shift + n) for n in range(count)]
    assert statuses_after(old, [*new, item(99)]).split() == ["known"] * count + ["new"]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        pytest.param(STATUS | KEYLESS, "new", id="no keys"),
        pytest.param(STATUS | {"guid": None}, "new", id="a notice at its usual link"),
        pytest.param({"guid": None}, "known", id="an article at its own link"),
        pytest.param(STATUS, "known", id="a guid"),
    ],
)
def test_a_post_comes_back_with_a_later_date(fields, status):
    again = [item(1, **fields, date=DAYS_LATER), item(2)]
    assert statuses_after([item(1, **fields), item(2)], [item(2)], again) == f"{status} known"
    assert statuses_after([item(1, **fields), item(2)], [item(2)], again, again) == "known known"


def test_a_warning_returns_to_a_guid_that_another_had_meanwhile():
    shown = [TEASER, UNRELATED | {"date": FIRST + HOUR}, TEASER | {"date": HOURS_LATER}]
    assert statuses_after(*([item(1, **each), item(2)] for each in shown)) == "new known"


def test_listed_twice_or_happened_twice():
    assert statuses_after([item(1), item(1, date=DAYS_LATER), item(1, guid="x")]) == "new repeated repeated"
    assert statuses_after([item(1, **STATUS, link=None), item(2, **STATUS, link=None)]) == "new new"


@pytest.mark.parametrize(
    ("option", "after", "status"),
    [
        pytest.param("guid", {"title": "Other", "body": prose(2, 60), "link": HOME + "x"}, "edited", id="same guid"),
        pytest.param("guid", {"guid": "x"}, "new", id="another guid"),
        pytest.param("guid", {"guid": None}, "known", id="no guid to go by"),
        pytest.param("link", {"guid": "x", "body": prose(2, 60), "date": DAYS_LATER}, "edited", id="same link"),
        pytest.param("link", {"link": HOME + "x"}, "new", id="another link"),
    ],
)
def test_the_identity_option_overrules_the_judgement(option, after, status):
    assert statuses_after([item(1)], [item(1, **after)], option=option) == status


def test_another_feed_needs_the_same_link_and_content():
    elsewhere = [KnownVersion(7, fingerprint(item(1)), same_feed=False)]

    def verdict(**changes):
        return identity.identify([fingerprint(item(1, **changes))], elsewhere)[0][:2]

    same = ("known", "same link and content in another feed")
    assert verdict(guid="x", link="http://www.journal.example/1/?utm_medium=rss") == same
    assert verdict(body="Comments") == NEW
    assert verdict(link=HOME + "copy") == NEW


def test_an_event_that_two_feeds_carry_can_happen_again():
    first = fingerprint(item(1, **STATUS))
    again = fingerprint(item(1, **STATUS, guid="x", date=DAYS_LATER))
    stored = [KnownVersion(1, first), KnownVersion(1, first, same_feed=False)]
    assert identity.identify([again], stored)[0].status == "new"


def test_a_hash_changes_only_with_its_version():
    sample = Item(
        title="Café", body='<p>One &amp; two</p><img src="https://a.example/p.png?utm_x=1">', link="https://a.example/1"
    )
    assert fingerprint(sample).hash == "67d9af03a3b372b9428fd1d8e2b2b8eb.2"


fields = st.fixed_dictionaries(
    {
        "guid": st.sampled_from([None, "a", "b"]),
        "link": st.sampled_from([None, HOME, HOME + "a"]),
        "title": st.sampled_from([None, "One", "Two"]),
        "body": st.sampled_from(["Short", prose(1, 40), prose(1, 44), prose(2, 50)]),
        "date": st.sampled_from([None, FIRST, FIRST + 1, DAYS_LATER]),
    }
)


@given(st.lists(fields, max_size=8), st.lists(fields, max_size=8))
def test_reading_any_document_again_brings_nothing(earlier, document):
    earlier, items = ([item(1, **each) for each in shown] for shown in (earlier, document))
    assert set(statuses_after(earlier, items, items).split()) <= {"known", "repeated"}
