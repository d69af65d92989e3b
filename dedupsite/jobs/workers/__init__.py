"""The processes that run jobs and start schedules."""
