"""Finds the article on a web page."""
