"""What changed between two crawls of a site. No URL is ever requested."""
