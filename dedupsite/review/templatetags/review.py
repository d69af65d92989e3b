"""The review's share of the catalog's pages, which cannot import it."""

from collections.abc import Iterable
from typing import Any

from django import template

from dedupsite.catalog.models import Collection, Host, HostCounts
from dedupsite.catalog.pages import live_collection
from dedupsite.catalog.records import Entry, count_probable_copies, has_responses
from dedupsite.language.wording import translate
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.groups import MEANINGS, clusterable_documents
from dedupsite.review.clustering.text_groups import leaders_of, text_group
from dedupsite.review.decisions.versions import decisions_about
from dedupsite.review.models import Cluster, Decision, Member
from dedupsite.review.progress import progress_of
from dedupsite.review.queue.charts import wasteful_patterns
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.stages import STAGES
from similarity.pages.kinds import KINDS

register = template.Library()

MAX_COUNTED_COPIES = 10_000


@register.inclusion_tag("review/overview.html")
def review_overview(collection: Collection) -> dict[str, Any]:
    context: dict[str, Any] = {"collection": collection}
    if clustering := current_clustering(collection):
        context["hosts"] = clustering.wasteful_hosts
        context["patterns"] = wasteful_patterns(clustering)
    return context


@register.inclusion_tag("review/of_url.html")
def review_of_url(collection: Collection, entry: Entry, own: Entry) -> dict[str, Any]:
    """`entry` is the URL's first sighting, and `own` the one whose page and document this is."""
    clusters: list[Cluster] = []
    if clustering := current_clustering(collection):
        for row in Assigner(clustering).rows_of([entry.place]):
            if Member.objects.filter(clustering=clustering, **row._asdict()).exists():
                group = Cluster.objects.filter(clustering=clustering, group_key=row.group_key)
                clusters += group.filter(name_keys__contains=str(row.names_key)).defer("name_keys")
        if own.text_number and clusterable_documents(collection, [own.place]):
            for leader in leaders_of(clustering, [own.text_number]).values():
                clusters += Cluster.objects.filter(
                    clustering=clustering, group_key=text_group(leader)
                )
    return {
        "collection": collection,
        "dropped_by": {entry.dropped_by, own.document_dropped_by},
        "clusters": clusters,
        "decisions": list(decisions_about(collection, [entry.place, own.place])[:10]),
    }


@register.inclusion_tag("review/histogram.html")
def review_histogram(collection: Collection) -> dict[str, Any]:
    clustering = current_clustering(collection)
    bars = clustering.histogram if clustering else []
    tallest = max((bar["matched"] + bar["missed"] for bar in bars), default=0)
    return {"clustering": clustering, "bars": bars, "tallest": tallest}


@register.inclusion_tag("review/progress.html", takes_context=True)
def review_progress(context: template.Context, collection: Collection) -> dict[str, Any]:
    counted = collection if hasattr(collection, "kept") else live_collection(collection.pk)
    return progress_context(counted) | {"perms": context["perms"]}


def progress_context(collection: Collection) -> dict[str, Any]:
    progress = progress_of([collection])[0]
    patterns = (
        [] if progress.job else count_probable_copies(collection.keyspace_id, MAX_COUNTED_COPIES)
    )
    copies = sum(count for count, _ in patterns)
    return {
        "collection": collection,
        "progress": progress,
        "stages": STAGES,
        "offers_content_pages": collection.purpose == "pages" and has_responses(collection),
        "probable_copies": copies,
        "more_copies": copies == MAX_COUNTED_COPIES,
    }


@register.simple_tag
def with_counts(
    collection: Collection, hosts: Iterable[Host]
) -> list[tuple[Host, HostCounts | None]]:
    keys = [host.host_key for host in hosts]
    found = HostCounts.objects.filter(keyspace=collection.keyspace_id, host_key__in=keys)
    counts = {own.host_key: own for own in found}
    return [(host, counts.get(host.host_key)) for host in hosts]


@register.filter
def by_kind(counts: dict[str, int]) -> list[tuple[str, int]]:
    """Put the kinds of page in their usual order, which MySQL's JSON does not keep."""
    return [(kind, counts[kind]) for kind in KINDS if kind in counts]


@register.simple_tag
def kind_meanings() -> list[tuple[str, str]]:
    return [(translate(kind), translate(meaning)) for kind, meaning in MEANINGS.items()]


@register.filter
def surplus_beside(cluster: Cluster, picks: dict[int, Decision]) -> int:
    """What keeping the representative drops, where these members stay as well."""
    return max(0, cluster.surplus - len(picks.keys() - {cluster.representative}))


register.simple_tag(progress_of, name="review_progress_of")
