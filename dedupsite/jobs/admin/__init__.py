from dedupsite.jobs.admin import crawl_queues, jobs, schedules
