"""Reads rules.yaml into settings, and edits it."""
