"""format-1-misread is what release 1.0.0 made of items that are now read differently. It is never regenerated."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.posts import subjects

LAST_RUN = 1798219868


@pytest.fixture(params=["text stored", "text pruned"])
def upgraded(request, gateway):
    shutil.copytree(Path(__file__).with_name("format-1-misread"), gateway.home, dirs_exist_ok=True)
    gateway.hours = (LAST_RUN - time.time()) / 3600 + 1
    if request.param == "text pruned":
        with closing(sqlite3.connect(gateway.database)) as connection, connection:
            connection.execute("DELETE FROM bodies")
    return gateway


def change(gateway, name, old, new):
    document = (gateway.home / name).read_bytes()
    assert old.encode() in document
    gateway.publish(document.replace(old.encode(), new.encode()), name)


def poll_afresh(gateway):
    """Gives every item other bytes, so that it is identified again. Returns the verdicts other than "known"."""
    for path in gateway.home.glob("*.xml"):
        change(gateway, path.name, "<item>", "<item> ")
    lines = gateway.poll("-v").out.splitlines()[:-1]
    return [line.partition("  [")[0] for line in lines if not line.startswith(("known", " "))]


def mail_files(gateway):
    return set(gateway.home.glob("mail/.Feeds/new/*"))


MENDED = ["edited: Grüße aus Köln", "edited: Погода", "edited: Спорт"]


def test_only_garbled_mail_is_replaced(upgraded):
    before = mail_files(upgraded)
    assert sorted(poll_afresh(upgraded)) == MENDED
    assert poll_afresh(upgraded) == []
    assert len(mail_files(upgraded)) == len(before)
    assert len(mail_files(upgraded) - before) == len(MENDED)
    assert {"Grüße aus Köln", "Погода", "Спорт", "Now £5"} <= set(subjects(upgraded.mail()))


def test_garbled_mail_is_not_doubled_where_edits_come_as_replies(upgraded):
    upgraded.rules.write_text(upgraded.rules.read_text() + "defaults: {updates: reply}\n")
    before = mail_files(upgraded)
    upgraded.poll()
    assert mail_files(upgraded) == before


def test_an_article_that_differs_only_outside_ascii_is_new(upgraded):
    change(upgraded, "russian.xml", "Спорт", "Театр")
    change(upgraded, "russian.xml", "Матч отложен", "Хоры приедут")
    assert set(poll_afresh(upgraded)) - set(MENDED) == {"new: Театр"}


def test_a_later_edit_is_weighed_against_the_new_reading(upgraded):
    poll_afresh(upgraded)
    change(upgraded, "russian.xml", "дождь. </", "снег. </")
    assert poll_afresh(upgraded) == ["edited: Погода"]


def test_a_garbled_copy_does_not_replace_the_mended_mail(upgraded):
    poll_afresh(upgraded)
    change(upgraded, "german.xml", "Schöne", "SchÃ¶ne")
    assert poll_afresh(upgraded) == []
