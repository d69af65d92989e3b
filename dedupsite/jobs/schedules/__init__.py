"""Work that runs at the times of a cron expression."""
