"""What the queues page shows."""
