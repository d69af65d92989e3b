"""Clusters, which are disposable, and decisions, which are not."""

from dedupsite.review.models.clusters import ASK, LEAVE, Cluster, Clustering, Review
from dedupsite.review.models.decisions import Action, Decision
from dedupsite.review.models.nearness import (
    Boilerplate,
    PageMatch,
    Signature,
    TextMatch,
    Unmatched,
    UrlMatch,
)
from dedupsite.review.models.suggestions import Search, Suggestion
from dedupsite.review.models.workings import Crowded, DirtyGroup, Member, OpenPart, Revisit
