"""The pages of the review. `pk` is the collection's throughout."""

from django.urls import path
from django.views.generic import RedirectView

from dedupsite.review.views import clusters, decisions, dropped, queue, suggestions, texts, traps
from dedupsite.routes import admin_pages

pages = admin_pages(
    "review/cluster/",
    [
        path("", queue.start, name="review_cluster_changelist"),
        path("<key:pk>/", queue.queue, name="review_cluster_queue"),
        path("<key:pk>/export/<slug:format_name>/", queue.export, name="review_cluster_export"),
        path("<key:pk>/settings/", queue.settings, name="review_cluster_settings"),
        path("<key:pk>/progress/", dropped.progress, name="review_cluster_progress"),
        path("<key:pk>/dropped/", dropped.index, name="review_cluster_dropped"),
        path("<key:pk>/dropped/<key:place>/keep/", dropped.keep, name="review_cluster_keep"),
        path("<key:pk>/traps/", traps.index, name="review_cluster_traps"),
        path("<key:pk>/traps/<key:trap_id>/", traps.preview, name="review_cluster_trap"),
        path("<key:pk>/traps/<key:trap_id>/exclude/", traps.exclude, name="review_cluster_exclude"),
        path("<key:pk>/texts/", texts.texts, name="review_cluster_texts"),
        path("<key:pk>/suggestions/", suggestions.index, name="review_cluster_suggestions"),
        path("<key:pk>/suggestions/choose/", suggestions.act, name="review_cluster_choose"),
        path("<key:pk>/<key:cluster_id>/", clusters.detail, name="review_cluster_detail"),
        path(
            "<key:pk>/<key:cluster_id>/decide/",
            decisions.decide_cluster,
            name="review_cluster_decide",
        ),
        path("<key:pk>/decide/", decisions.decide_all, name="review_cluster_bulk"),
        path("<key:pk>/decisions/", decisions.log, name="review_cluster_log"),
        path(
            "<key:pk>/decisions/<key:decision_id>/",
            decisions.detail,
            name="review_cluster_decision",
        ),
        path(
            "<key:pk>/decisions/<key:decision_id>/undo/",
            decisions.undo_decision,
            name="review_cluster_undo",
        ),
    ],
)
pages += admin_pages("review/", [path("", RedirectView.as_view(url="cluster/"), name="review_app")])
