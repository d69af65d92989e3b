"""Finds a record's URL, request and document among its fields."""
