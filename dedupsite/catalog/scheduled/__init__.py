"""What a schedule can do for a collection."""
