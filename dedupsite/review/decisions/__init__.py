"""Deciding about clusters, and undoing it."""
