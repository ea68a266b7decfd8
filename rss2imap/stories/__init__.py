"""Grouping reports into stories, ranking them, and deciding what to announce."""
