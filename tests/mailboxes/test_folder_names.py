import pytest

from rss2imap.mailboxes.folder_names import create_folder, decoded_name, plainer_spellings
from rss2imap.mailboxes.protocol import FolderError, NameRefused


class Choosy:
    """A mailbox that makes only the folders whose names it likes."""

    def __init__(self, likes, refusal=NameRefused):
        self.likes, self.refusal, self.tried = likes, refusal, []

    def exists(self, folder):
        return False

    def create(self, folder):
        self.tried.append(folder)
        if not self.likes(folder):
            raise self.refusal(f"no {folder}")
        return folder


def spellings(folder, *existing):
    return plainer_spellings(folder, existing.__contains__)


@pytest.mark.parametrize(
    ("folder", "spelling"),
    [
        pytest.param("Feeds/Who? What!", "Feeds/Who_ What_", id="symbols"),
        pytest.param("Feeds/Köln | 東京", "Feeds/Köln _ 東京", id="letters of any script stay"),
        pytest.param("Feeds/हिन्दी!", "Feeds/हिन्दी_", id="vowel signs stay"),
        pytest.param("Feeds/Launch 🚀", "Feeds/Launch _", id="emoji"),
        pytest.param("Feeds/Cafe\u0301", "Feeds/Caf\u00e9", id="accents are composed"),
        pytest.param("A!/B!", "A_/B_", id="every level"),
        pytest.param("Feeds/Köln", "Feeds/Koln", id="ASCII if there is no symbol to blame"),
    ],
)
def test_the_first_plainer_spelling(folder, spelling):
    assert spellings(folder)[0] == spelling


def test_a_plain_name_has_no_other_spelling():
    assert spellings("Feeds/Tech news") == []


def test_a_parent_that_exists_keeps_its_name():
    assert spellings("Q&A/Hey!", "Q&A") == ["Q&A/Hey_"]


@pytest.mark.parametrize(
    "names",
    [pytest.param(["東京", "大阪"], id="another script"), pytest.param(["x" * 60 + "a", "x" * 60 + "b"], id="long")],
)
def test_the_last_spelling_is_short_ascii_that_keeps_names_apart(names):
    first, second = (spellings(name)[-1] for name in names)
    assert first != second
    assert first.isascii()
    assert 0 < len(first) <= 40


@pytest.mark.parametrize(
    ("likes", "made"),
    [
        pytest.param(lambda folder: True, "Köln!", id="as written"),
        pytest.param(lambda folder: "!" not in folder, "Köln_", id="without symbols"),
        pytest.param(str.isascii, "Koln_", id="in ASCII"),
    ],
)
def test_the_first_spelling_that_the_mailbox_takes_is_used(likes, made):
    assert create_folder(Choosy(likes), "Köln!") == made


def test_if_no_spelling_is_taken_the_error_names_the_folder_as_written():
    with pytest.raises(NameRefused, match="no Köln!"):
        create_folder(Choosy(lambda folder: False), "Köln!")


def test_no_other_spelling_is_tried_if_the_name_is_not_at_fault():
    mailbox = Choosy(lambda folder: False, FolderError)
    with pytest.raises(FolderError):
        create_folder(mailbox, "Köln!")
    assert mailbox.tried == ["Köln!"]


@pytest.mark.parametrize(
    ("name", "decoded"),
    [
        pytest.param("K&APY-ln", "Köln", id="modified UTF-7"),
        pytest.param("Q&-A", "Q&A", id="ampersand"),
        pytest.param("Q&A", "Q&A", id="bare ampersand"),
        pytest.param("Köln", "Köln", id="UTF-8"),
    ],
)
def test_names_are_decoded_if_they_can_be(name, decoded):
    assert decoded_name(name) == decoded
