"""What a site's owner can do about a crawl: redirects, robots.txt lines, and faults to cure."""
