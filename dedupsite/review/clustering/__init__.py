"""Works stored clusters out, and keeps them up to date."""
