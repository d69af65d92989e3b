"""SimHash and MinHash, by which near sets are found without comparing all pairs."""
