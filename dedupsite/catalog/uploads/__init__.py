"""From a file, or a call to the API, to stored records, and out again."""
