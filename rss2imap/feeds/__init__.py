"""Parses the bytes of a feed into items. `document.parse` is the entry point, and each format has a file."""
