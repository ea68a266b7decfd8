"""When to poll each feed, fetching it, and who is at fault if that fails."""
