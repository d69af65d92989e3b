"""Finds where a site leads crawlers on without end."""
