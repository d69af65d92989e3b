"""Made-up lists, documents and crawls."""
