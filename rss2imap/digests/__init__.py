"""Collects articles and stories, and arranges them as digests and alerts."""
