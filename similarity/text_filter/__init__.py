"""A lasting filter of near-duplicate texts, in memory, on disk or in Redis."""
