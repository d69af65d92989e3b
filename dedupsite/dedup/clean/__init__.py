"""The clean list of some records."""
