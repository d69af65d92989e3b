"""The in-memory run that the commands print, and the outcome of each record."""
