"""Writes rules.yaml so that a crash leaves either the old file or the new one."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rss2imap.config.load import read_text
from rss2imap.errors import UsageError


def create(file: str, text: str) -> None:
    """Readable by its owner alone. Never overwrites."""
    with _failing_clearly(file):
        os.makedirs(os.path.dirname(file), 0o700, exist_ok=True)
        with _locked(os.path.dirname(file)):
            refuse_to_overwrite(file)
            _put(file, text, like=None)


def refuse_to_overwrite(file: str) -> None:
    if os.path.lexists(file):
        raise UsageError(f"{file} exists already; edit it, or name another file with -c")


def change(file: str, edit: Callable[[str], str]) -> None:
    real = os.path.realpath(file)  # it may be a link into a repository of dotfiles
    with _failing_clearly(file), _locked(os.path.dirname(real)):
        text = read_text(real)
        if (edited := edit(text)) != text:
            _put(real, edited, like=os.stat(real))


def _put(file: str, text: str, like: os.stat_result | None) -> None:
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(file), prefix=".rules-")
    try:
        with open(descriptor, "wb") as stream:
            if like:
                os.fchmod(descriptor, like.st_mode & 0o777)
                with suppress(PermissionError):
                    os.fchown(descriptor, like.st_uid, like.st_gid)
            stream.write(text.encode())
            stream.flush()
            os.fsync(descriptor)
        os.replace(draft, file)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


@contextmanager
def _locked(directory: str) -> Iterator[None]:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _failing_clearly(file: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}; name another file with -c") from None
