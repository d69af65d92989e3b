from dedupsite.jobs.admin import jobs, schedules

__all__ = ["jobs", "schedules"]
