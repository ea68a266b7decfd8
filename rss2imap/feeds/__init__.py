"""When to poll a feed, fetching it, and reading its items."""
