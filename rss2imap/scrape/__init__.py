"""Reads a web page as a feed."""
