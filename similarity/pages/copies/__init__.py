"""Which of a site's pages are copies of each other."""
