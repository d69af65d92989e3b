"""Reads records whole, with their nesting and types, for commands that give them back."""
