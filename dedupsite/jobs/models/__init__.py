"""Jobs, their schedules, what the workers report of themselves, and crawlers' queues."""

from dedupsite.jobs.models.crawl_queues import CrawlQueue
from dedupsite.jobs.models.jobs import STOPPED, UNFINISHED, Job, State, from_now
from dedupsite.jobs.models.monitoring import Heartbeat, Role, Sample
from dedupsite.jobs.models.schedules import Schedule
from dedupsite.jobs.models.submissions import Submission
