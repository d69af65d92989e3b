"""Rules that a collection's own pages bear out, and what people do with them."""
