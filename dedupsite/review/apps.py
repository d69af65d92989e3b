from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop


class ReviewConfig(AppConfig):
    name = "dedupsite.review"
    verbose_name = _("Review")

    def ready(self) -> None:
        from dedupsite.catalog import signals
        from dedupsite.jobs.kinds import Kind, register
        from dedupsite.review import (
            clustering,
            deciding,
            deletion,
            exports,
            near_urls,
            parts,
            scheduling,
            undoing,
        )
        from dedupsite.review.chores import register_chores
        from dedupsite.review.suggestions import searching
        from dedupsite.review.texts import run as texts

        register_chores()
        register(gettext_noop("cluster"), Kind(clustering.cluster_collection))
        register(gettext_noop("cluster: count slugs"), Kind(parts.count_slugs))
        register(gettext_noop("cluster: file URLs"), Kind(parts.file_urls))
        register(gettext_noop("cluster: match URLs"), Kind(near_urls.match_urls))
        register(gettext_noop("cluster: boilerplate"), Kind(texts.find_boilerplate))
        register(gettext_noop("cluster: sign texts"), Kind(texts.sign_texts))
        register(gettext_noop("cluster: form clusters"), Kind(parts.form_clusters))
        register(gettext_noop("decide"), Kind(deciding.decide_in_background))
        register(gettext_noop("undo"), Kind(undoing.undo_in_background, cancellable=False))
        register(searching.KIND, Kind(searching.search))
        signals.records_added.connect(scheduling.request_run)
        signals.records_checked.connect(scheduling.request_paced_run)
        signals.keys_changed.connect(scheduling.request_rebuild)
        signals.url_forgotten.connect(scheduling.after_forgetting)
        signals.deciding_job_asked.connect(exports.deciding_job)
        signals.decisions_version_asked.connect(exports.decisions_version)
        signals.collection_hidden.connect(deletion.cancel_runs)
        signals.deleting_collection.connect(deletion.delete_review)
