"""Stored records: writing, reading and forgetting them."""
