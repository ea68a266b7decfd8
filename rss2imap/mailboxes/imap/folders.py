"""The server's folders: their names in its namespace, and making them."""

from contextlib import suppress

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from rss2imap.errors import Error
from rss2imap.mailboxes.folder_names import decoded_name
from rss2imap.mailboxes.imap.replies import is_denied, refusal_of
from rss2imap.mailboxes.imap.session import Session
from rss2imap.mailboxes.protocol import FolderError, NameRefused

_NO_MIXING = (
    "this server cannot keep mail and subfolders in one folder, so give each feed a category or a folder "
    "that has no folder below it"
)


class Folders:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._attributes: dict[str, set[str]] = {}  # of each folder by its native name, in lower case
        self._tried: set[str] = set()
        self._delimiter = "/"
        self._prefix = ""
        with session.talking("cannot list the folders", Error):
            self._delimiter = self._list()
            # imapclient raises ValueError for a namespace that comes with extension data.
            with suppress(ValueError):
                if "NAMESPACE" in session.capabilities and (personal := session.client.namespace().personal):
                    self._prefix, self._delimiter = personal[0][0], personal[0][1] or ""

    def names(self) -> list[str]:
        return sorted(self._our_name(name) for name in self._attributes if self._holds_mail(name))

    def native_name(self, folder: str) -> str:
        levels = folder.split("/")
        if levels[0].upper() == "INBOX":
            levels[0] = "INBOX"
        if not self._delimiter:  # The server has no hierarchy.
            return "-".join(levels)
        name = self._delimiter.join(level.replace(self._delimiter, "_") for level in levels)
        is_in_namespace = name == "INBOX" or (name + self._delimiter).startswith(self._prefix)
        return name if is_in_namespace else f"{self._prefix}{name}"

    def exists(self, folder: str) -> bool:
        name = self.native_name(folder)
        if name in self._attributes and not self._holds_mail(name) and name not in self._tried:
            # Mailutils lists a parent that it made along with its child as one that cannot be opened, but it can.
            self._tried.add(name)
            with suppress(FolderError), self._session.talking(f"cannot open the folder {folder}"):
                self._session.select(name, writable=False)
                self._attributes[name] = set()
        return self._holds_mail(name)

    def trash(self) -> str | None:
        return next((self._our_name(name) for name, each in self._attributes.items() if "\\trash" in each), None)

    def create(self, folder: str) -> str:
        if not self.exists(folder):
            with self._session.talking(f"cannot create the folder {folder}"):
                folder = self._create(folder)
        with suppress(FolderError), self._session.talking("cannot subscribe"):
            self._session.client.subscribe_folder(self.native_name(folder))
        return folder

    def delete(self, folder: str) -> None:
        name = self.native_name(folder)
        with suppress(FolderError), self._session.talking("cannot unsubscribe"):
            self._session.client.unsubscribe_folder(name)
        with self._session.talking(f"cannot delete the folder {folder}"):
            # Some servers refuse to delete the open folder, and others hang up.
            if self._session.is_open(name):
                self._session.select("INBOX", writable=False)
            self._session.client.delete_folder(name)
        self._attributes.pop(name, None)

    def _create(self, folder: str) -> str:
        name, refused = self.native_name(folder), None
        try:
            self._session.client.create_folder(name)
        except IMAPClientError as error:
            if isinstance(error, IMAPClientAbortError) or refusal_of(error).kind in ("busy", "full"):
                raise
            refused = error
        if not refused and name not in self._attributes:
            self._attributes[name] = set()
            return folder

        # It may have been made along with a folder below it, or exist in another letter case.
        self._list()
        if self.exists(folder):
            return folder
        for other in self._attributes:
            if other.casefold() == name.casefold() and self._holds_mail(other):
                return self._our_name(other)
        problem = f"cannot create the folder {folder}" + (f": {refusal_of(refused).message}" if refused else "")
        if is_denied(refused):
            raise FolderError(problem, 'choose another "folder", or another "root" for all of them')
        if name in self._attributes or self._is_below_a_leaf(name):
            raise FolderError(problem, _NO_MIXING)
        raise NameRefused(problem, 'choose another "folder", or another "root" for all of them')

    def _list(self) -> str:
        """Reads the list of folders, and returns the delimiter that it uses."""
        client = self._session.client
        client.folder_encode = False  # Otherwise one ill-encoded name would hide them all.
        try:
            listed = client.list_folders()
        finally:
            client.folder_encode = True
        self._tried.clear()
        self._attributes = {
            _spelt_alike(decoded_name(decoded_atom(name))): {decoded_atom(each).lower() for each in attributes}
            for attributes, _, name in listed
        }
        return decoded_atom(listed[0][1] or "") if listed else "/"

    def _holds_mail(self, name: str) -> bool:
        return name in self._attributes and not self._attributes[name] & {"\\noselect", "\\nonexistent"}

    def _is_below_a_leaf(self, name: str) -> bool:
        leaves = (other for other, attributes in self._attributes.items() if "\\noinferiors" in attributes)
        return bool(self._delimiter) and any(name.startswith(leaf + self._delimiter) for leaf in leaves)

    def _our_name(self, name: str) -> str:
        return name.removeprefix(self._prefix).replace(self._delimiter or "/", "/")


def decoded_atom(atom: object) -> str:
    return atom.decode(errors="replace") if isinstance(atom, bytes) else str(atom)


def _spelt_alike(name: str) -> str:
    """INBOX is the one name whose letter case does not matter."""
    return "INBOX" + name[5:] if name[:5].upper() == "INBOX" and not name[5:6].isalnum() else name
