from dedupsite.jobs.admin import crawl_queues, jobs, schedules

__all__ = ["crawl_queues", "jobs", "schedules"]
