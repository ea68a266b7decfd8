import pytest

from rss2imap.articles.folders import folder_name
from rss2imap.model import Origin


def folder(template, text, root="Feeds"):
    return folder_name(template, Origin("key", text, "address", text), None, root)


@pytest.mark.parametrize(
    ("template", "text", "expected"),
    [
        ("{feed}", "Trash", "Trash (feed)"),
        ("{feed}", " .jUNK. ", "jUNK (feed)"),
        ("{feed}", "Deleted  Items", "Deleted Items (feed)"),
        ("{feed}", "Entwurfe", "Entwurfe (feed)"),
        ("{feed}", "Корзина", "Корзина (feed)"),
        ("{feed}", "INBOX.Spam", "INBOX.Spam (feed)"),
        ("{feed}/{year}", "Sent", "Sent (feed)/{year}"),
        ("{category}", "inbox", "inbox (feed)"),
        ("{category}", "../Trash", "Trash (feed)"),
        ("{category}", "[Gmail]/Trash", "[Gmail] (feed)/Trash"),
        ("{category}", "Feeds/Alerts", "Feeds/Alerts (feed)"),
        ("[Gmail]/{feed}", "Bin", "[Gmail]/Bin (feed)"),
        ("INBOX/{feed}", "Drafts", "INBOX/Drafts (feed)"),
        ("INBOX/Feeds/{feed}", "Digests", "INBOX/Feeds/Digests (feed)"),
        ("Feeds/{category}", "STATUS", "Feeds/STATUS (feed)"),
        ("Feeds/{category}", "control/Subscribe", "Feeds/control (feed)/Subscribe"),
        ("Feeds/{feed}", "Saved*", "Feeds/Saved (feed)"),
    ],
)
def test_a_category_or_title_never_chooses_a_special_folder(template, text, expected):
    assert folder(template, text) == expected


@pytest.mark.parametrize(
    ("template", "text", "expected"),
    [
        ("Trash", "x", "Trash"),
        ("Junk/{feed}", "Trash", "Junk/Trash"),
        ("Feeds/Saved/{feed}", "Status", "Feeds/Saved/Status"),
        ("INBOX/{category}", "", "INBOX"),
        ("Feeds/{category}", "Spam", "Feeds/Spam"),
        ("Feeds/{category}", "Work/Status", "Feeds/Work/Status"),
        ("{feed}", "Trash Talk", "Trash Talk"),
        ("{feed}", "☀", "☀"),
    ],
)
def test_other_names_and_what_the_user_spells_out_stay(template, text, expected):
    assert folder(template, text) == expected


def test_our_own_folders_follow_the_root():
    assert folder("Folders/News/{feed}", "Status", root="Folders/News") == "Folders/News/Status (feed)"
    assert folder("INBOX/{feed}", "Status", root="INBOX") == "INBOX/Status (feed)"
