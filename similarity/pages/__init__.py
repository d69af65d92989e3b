"""Which URLs are one page, on the evidence of a crawl's responses."""
