"""Previewing and changing a collection's rules."""
