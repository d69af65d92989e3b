"""Finds each page of an old site on the new one, after a move to other addresses or templates."""
