"""What decisions have dropped, and what stands in for it."""
