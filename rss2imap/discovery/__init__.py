"""Finds the feed behind an address, or else the list of posts on its page."""
