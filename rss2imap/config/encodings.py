"""Checks the value of the option `encoding`."""

# The Encoding Standard has these two, but neither gives readable text.
_UNUSABLE = ("replacement", "x-user-defined")


def known_encoding(text: str) -> str:
    """Return the decoder's own name for the encoding. Raise ValueError if browsers do not know it."""
    from w3lib.encoding import resolve_encoding  # Few feeds have the option, and an idle run decodes nothing.

    name = resolve_encoding(text.strip())
    if not name or name in _UNUSABLE:
        raise ValueError(
            f'"{text}" is not an encoding that can be read; '
            "write one such as utf-8, windows-1252, windows-1251, iso-8859-2, shift_jis or gbk"
        )
    return name
