"""Works out a file's encoding, format and separator from its content."""
