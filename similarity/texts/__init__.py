"""Clusters of near-duplicate texts."""
