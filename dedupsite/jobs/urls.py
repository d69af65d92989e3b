"""The pages that watch and steer jobs and request queues, beside the stock ones."""

from django.urls import path

from dedupsite.jobs.views import crawl_queues, jobs
from dedupsite.routes import admin_pages

pages = admin_pages(
    "jobs/",
    [
        path("job/queues/", jobs.queues, name="jobs_job_queues"),
        path("job/<int:pk>/cancel/", jobs.cancel, name="jobs_job_cancel"),
        path("job/<int:pk>/retry/", jobs.retry, name="jobs_job_retry"),
        path("job/<int:pk>/dismiss/", jobs.dismiss, name="jobs_job_dismiss"),
        path("schedule/<int:pk>/run/", jobs.run_schedule, name="jobs_schedule_run"),
        path("crawlqueue/<int:pk>/pause/", crawl_queues.pause, name="jobs_crawlqueue_pause"),
        path("crawlqueue/<int:pk>/resume/", crawl_queues.resume, name="jobs_crawlqueue_resume"),
        path("crawlqueue/<int:pk>/retry/", crawl_queues.retry, name="jobs_crawlqueue_retry"),
        path("crawlqueue/<int:pk>/purge/", crawl_queues.purge, name="jobs_crawlqueue_purge"),
    ],
)
