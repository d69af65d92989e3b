"""Spreads a command's work over the cores."""
