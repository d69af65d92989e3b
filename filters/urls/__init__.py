"""A URL's canonical form and its fingerprint."""
