"""Which kind of page each fetched URL gives."""
