"""The review's share of the catalog's pages, which cannot import it."""

from typing import Any

from django import template

from dedupsite.catalog.entries import Entry
from dedupsite.catalog.models import Collection
from dedupsite.review.deciding import decisions_about
from dedupsite.review.filing import Filer
from dedupsite.review.models import Cluster, Member
from dedupsite.review.queue import Filter, current_clustering, tally
from dedupsite.review.waste import wasteful_patterns

register = template.Library()


@register.inclusion_tag("review/overview.html")
def review_overview(collection: Collection) -> dict[str, Any]:
    context: dict[str, Any] = {"collection": collection}
    if clustering := current_clustering(collection):
        context["hosts"] = clustering.wasteful_hosts
        context["patterns"] = wasteful_patterns(clustering)
        context["tally"] = tally(Filter().select(clustering))
    return context


@register.inclusion_tag("review/of_url.html")
def review_of_url(collection: Collection, entry: Entry) -> dict[str, Any]:
    clusters: list[Cluster] = []
    if clustering := current_clustering(collection):
        for row in Filer(clustering).filed([entry.place]):
            if Member.objects.filter(clustering=clustering, **row._asdict()).exists():
                group = Cluster.objects.filter(clustering=clustering, group_key=row.group_key)
                clusters += group.filter(name_keys__contains=str(row.names_key)).defer("name_keys")
    decisions = list(decisions_about(collection, [entry.place])[:10])
    return {"collection": collection, "entry": entry, "clusters": clusters, "decisions": decisions}
