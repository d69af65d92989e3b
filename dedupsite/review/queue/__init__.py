"""Shows clusters: in order, with their members, and as exports."""
