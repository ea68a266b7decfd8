"""Decisions about single articles: which one it is, and where it goes."""
