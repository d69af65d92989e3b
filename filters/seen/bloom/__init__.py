"""Bloom filters. All three have the same bits for the same items and parameters."""
