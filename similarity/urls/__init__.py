"""Clusters of similar URLs."""
