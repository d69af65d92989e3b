"""Seen-filters: each backend, and what they share. `opening.open_filter` chooses one by URL."""
