"""Stores the traps and the hosts' counts, which are found while the pages are judged."""

from dedupsite.catalog.models import host_key
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review.models import Clustering, FoundTrap, HostCounts
from filters.batches import batched
from similarity.audit.survey import SORTS, Survey
from similarity.pages.contents import spread

MOST_TRAPS = 500
_EXAMPLES, _LONGEST_EXAMPLE, _HOSTS_A_STEP = 20, 500, 5000


def store_findings(lease: Lease, clustering: Clustering, survey: Survey | None) -> None:
    """It replaces what was there, and is safe to repeat."""
    traps, hosts = (survey.traps[:MOST_TRAPS], survey.hosts()) if survey else ([], {})
    visits = survey.visits if survey else []
    rows = [
        FoundTrap(
            clustering=clustering,
            urls=len(members),
            reason=reason,
            examples=[visits[n].url[:_LONGEST_EXAMPLE] for n in spread(members, _EXAMPLES)],
            **trap._asdict(),
        )
        for trap, reason, members in traps
    ]
    with lease.step(advances=False):
        FoundTrap.objects.filter(clustering=clustering).delete()
        FoundTrap.objects.bulk_create(rows, batch_size=50)
        HostCounts.objects.filter(clustering=clustering).delete()
    counts = ((host_key(host), *(own[sort] for sort in SORTS)) for host, own in hosts.items())
    for some in batched(sorted(counts), _HOSTS_A_STEP):
        with lease.step(advances=False):
            bulk.insert(HostCounts, clustering.pk, " ".join(["host_key", *SORTS]), some)
