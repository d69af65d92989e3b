"""Results going out: which records, as what rows, in which format, and as a download."""
