"""Turns the bytes of an IMAP conversation into lines for a bug report, with no credentials and no mail."""

import re
from collections.abc import Callable, Sequence

from rss2imap.text import one_line, redact, shorten

_LITERAL = re.compile(rb"\{(\d+)\+?\}$")
_LOGIN = re.compile(rb"\S+ (?:LOGIN|AUTHENTICATE \S+)", re.I)
_MAX_LINE = 500
_MAX_UNTAGGED_LINES = 20  # for one command


class Transcript:
    def __init__(self, write: Callable[[str], None], secrets: Sequence[str]) -> None:
        self._write, self._secrets = write, secrets
        self._unfinished_line = b""
        self._literal_bytes_left = 0
        self._logging_in = False
        self._untagged_lines = 0

    def sent(self, data: bytes) -> None:
        """Mail is sent as literals, whose announced length is skipped."""
        while data:
            skipped = min(self._literal_bytes_left, len(data))
            self._literal_bytes_left -= skipped
            start, line_end, data = data[skipped:].partition(b"\r\n")
            self._unfinished_line += start
            if line_end:
                self._sent_line(self._unfinished_line)
                self._unfinished_line = b""

    def received(self, line: bytes) -> None:
        """The server's literals, which hold the headers of mail, are never given to this method."""
        if line.startswith(b"+"):
            self._show("<", b"+")  # The rest of a challenge may be a secret.
        elif re.match(rb"\w+ (?:OK|NO|BAD)\b", line, re.I):
            if self._untagged_lines > _MAX_UNTAGGED_LINES:
                self._write(f"imap < ({self._untagged_lines - _MAX_UNTAGGED_LINES} more lines)")
            self._logging_in, self._untagged_lines, self._literal_bytes_left = False, 0, 0
            self._show("<", line)
        else:
            self._untagged_lines += 1
            if self._untagged_lines <= _MAX_UNTAGGED_LINES:
                self._show("<", line)

    def _sent_line(self, line: bytes) -> None:
        if literal := _LITERAL.search(line):
            self._literal_bytes_left = int(literal[1])
        if login := _LOGIN.match(line):
            self._logging_in = True
            self._show(">", login[0] + b" ***")
        elif line:
            self._show(">", b"***" if self._logging_in else line)

    def _show(self, direction: str, line: bytes) -> None:
        text = redact(line.decode(errors="replace"), self._secrets)
        self._write(f"imap {direction} {shorten(one_line(text), _MAX_LINE)}")
