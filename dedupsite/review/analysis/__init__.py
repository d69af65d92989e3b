"""Keeps a collection's stored clean list equal to the analysis, corrected by decisions."""
