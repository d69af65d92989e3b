"""Starts and supervises the local processes."""
