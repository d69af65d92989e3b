"""Where a collection stands: what is being worked out, and what waits for a person."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count

from dedupsite.catalog.models import Collection, Upload
from dedupsite.jobs.models import STOPPED, UNFINISHED, Job, State
from dedupsite.review.decisions.traps import open_traps
from dedupsite.review.models import Clustering, Decision, Review, Suggestion
from dedupsite.review.queue.filters import Filter
from dedupsite.review.queue.ranking import Ranking, Tally
from dedupsite.review.requests import ANALYSIS
from dedupsite.review.stages import GROUPING, IMPORTING, JUDGING
from dedupsite.review.suggestions.accept import open_suggestions


@dataclass
class Progress:
    collection: Collection
    kept: int
    job: Job | None  # The first of those that must end before the collection is at rest.
    clustering: Clustering | None
    stopped_uploads: int
    run_stopped: bool
    unjudged_sites: list[str]
    tally: Tally | None
    traps: int
    suggestions: int

    @property
    def stage(self) -> str:
        """One of STAGES, or else the job's kind."""
        if self.job is None:
            return ""
        if self.job.kind == "cluster":
            running = self.job.state == State.RUNNING
            return str(self.job.position.get("stage", GROUPING) if running else GROUPING)
        return {"import": IMPORTING, ANALYSIS: JUDGING}.get(self.job.kind, self.job.kind)

    @property
    def waits(self) -> bool:
        clusters = self.tally and self.tally.clusters
        return any((self.stopped_uploads, self.run_stopped, clusters, self.traps, self.suggestions))


def progress_of(collections: Sequence[Collection]) -> list[Progress]:
    """They must have their totals. A collection costs one query, unless it has more to count."""
    ids = [collection.pk for collection in collections]
    with_jobs = Review.objects.select_related(
        "current", "job", "active_job", "analysis_job", "collection__keyspace"
    )
    reviews, (jobs, stopped) = with_jobs.in_bulk(ids), _unfinished(ids)
    suggested = Suggestion.objects.filter(collection__in=ids, dismissed=False)
    suggesting = dict(suggested.values_list("collection").annotate(Count("pk")))
    traps, found = open_traps(collections), []
    for collection in collections:
        review = reviews.get(collection.pk) or Review()
        rekey = collection.rekey_job if collection.being_rekeyed else None
        ahead = (rekey, jobs.get(collection.pk), review.analysis_job, review.active_job, review.job)
        found.append(
            Progress(
                collection,
                collection.kept,  # type: ignore[attr-defined]
                next((job for job in ahead if job and job.unfinished), None),
                review.current,
                stopped[collection.pk],
                any(job and job.stopped for job in (review.analysis_job, review.job)),
                review.collection.keyspace.unjudged_sites if review.pk else [],
                Ranking(review.current, Filter()).tally() if review.current else None,
                traps[collection.pk],
                open_suggestions(collection).count() if collection.pk in suggesting else 0,
            )
        )
    return found


def _unfinished(ids: list[int]) -> tuple[dict[int, Job], Counter[int]]:
    """Return each collection's first job for an upload or a decision, and its stopped uploads."""
    decisions = Decision.objects.filter(collection__in=ids, job__state__in=UNFINISHED)
    uploads = Upload.objects.filter(collection__in=ids, job__state__in=UNFINISHED + STOPPED)
    jobs, stopped = {}, Counter[int]()
    for rows in (decisions, uploads):
        for row in rows.select_related("job").order_by("-job"):
            if row.job and row.job.unfinished:
                jobs[row.collection_id] = row.job
            else:
                stopped[row.collection_id] += 1
    return jobs, stopped
