"""The stages from an upload to its clusters, as pages show them."""

from django.utils.translation import gettext_noop

from dedupsite.jobs.lease import Lease

STAGES = IMPORTING, JUDGING, GROUPING, COMPARING, FORMING, APPLYING = (
    gettext_noop("Importing"),
    gettext_noop("Judging pages"),
    gettext_noop("Grouping URLs"),
    gettext_noop("Comparing texts"),
    gettext_noop("Forming clusters"),
    gettext_noop("Applying policies"),
)


def begin(lease: Lease, stage: str) -> None:
    lease.job.position["stage"] = stage
    lease.update(position=lease.job.position)
