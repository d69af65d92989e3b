from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ReviewConfig(AppConfig):
    name = "dedupsite.review"
    verbose_name = _("Review")

    def ready(self) -> None:
        from dedupsite.catalog import signals
        from dedupsite.jobs.kinds import Kind, register
        from dedupsite.review import clustering, deciding, deletion, parts, scheduling, undoing

        register("cluster", Kind(clustering.cluster_collection))
        register("cluster: count slugs", Kind(parts.count_slugs))
        register("cluster: file URLs", Kind(parts.file_urls))
        register("cluster: form clusters", Kind(parts.form_clusters))
        register("decide", Kind(deciding.decide_in_background))
        register("undo", Kind(undoing.undo_in_background, cancellable=False))
        signals.records_added.connect(scheduling.request_run)
        signals.keys_changed.connect(scheduling.request_rebuild)
        signals.url_forgotten.connect(scheduling.after_forgetting)
        signals.deleting_collection.connect(deletion.delete_review)
