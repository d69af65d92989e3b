"""Records with their texts, and the near-duplicates among them."""
