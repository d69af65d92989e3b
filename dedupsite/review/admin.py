from django.contrib import admin

from dedupsite.review.models import Cluster
from dedupsite.review.views import clusters, decisions, queue, suggestions, texts
from dedupsite.routes import RoutedAdmin


@admin.register(Cluster)
class ClusterAdmin(RoutedAdmin):
    """`pk` is the collection's throughout."""

    stock_routes = ()
    routes = {
        "changelist": ("", queue.start),
        "queue": ("<key:pk>/", queue.queue),
        "export": ("<key:pk>/export/<slug:format_name>/", queue.export),
        "settings": ("<key:pk>/settings/", queue.settings),
        "texts": ("<key:pk>/texts/", texts.texts),
        "suggestions": ("<key:pk>/suggestions/", suggestions.index),
        "choose": ("<key:pk>/suggestions/choose/", suggestions.act),
        "detail": ("<key:pk>/<key:cluster_id>/", clusters.detail),
        "decide": ("<key:pk>/<key:cluster_id>/decide/", decisions.decide),
        "bulk": ("<key:pk>/decide/", decisions.decide_in_bulk),
        "log": ("<key:pk>/decisions/", decisions.log),
        "decision": ("<key:pk>/decisions/<key:decision_id>/", decisions.detail),
        "undo": ("<key:pk>/decisions/<key:decision_id>/undo/", decisions.undo),
    }
