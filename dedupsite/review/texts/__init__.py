"""Near-duplicate documents: signing and matching stored texts, and showing how they differ."""
