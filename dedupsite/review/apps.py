from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop


class ReviewConfig(AppConfig):
    name = "dedupsite.review"
    verbose_name = _("Review")

    def ready(self) -> None:
        from dedupsite.catalog import signals
        from dedupsite.jobs.kinds import Kind, register
        from dedupsite.review import deletion, protected, requests, run
        from dedupsite.review.analysis import run as analysis
        from dedupsite.review.analysis.decisions import judging
        from dedupsite.review.analysis.site_job import analyze_changed_sites
        from dedupsite.review.clustering import near_urls, parts, text_run
        from dedupsite.review.decisions import bulk, undo
        from dedupsite.review.queue import export
        from dedupsite.review.scheduled import register_tasks
        from dedupsite.review.suggestions import search

        register_tasks()
        register(requests.ANALYSIS, Kind(analysis.analyze_collection, unit="URLs"))
        register(analysis.SITE_KIND, Kind(analyze_changed_sites))
        register(gettext_noop("cluster"), Kind(run.cluster_collection))
        register(gettext_noop("cluster: file URLs"), Kind(parts.assign_urls))
        register(gettext_noop("cluster: match URLs"), Kind(near_urls.match_urls))
        register(gettext_noop("cluster: boilerplate"), Kind(text_run.find_boilerplate))
        register(gettext_noop("cluster: sign texts"), Kind(text_run.sign_texts))
        register(gettext_noop("cluster: form clusters"), Kind(parts.form_clusters))
        register(gettext_noop("decide"), Kind(bulk.decide_in_background))
        register(gettext_noop("undo"), Kind(undo.undo_in_background, cancellable=False))
        register(search.KIND, Kind(search.search))
        signals.records_added.connect(requests.request_analysis)
        signals.records_checked.connect(requests.request_paced_analysis)
        signals.keys_changed.connect(requests.request_rebuild)
        signals.url_forgotten.connect(requests.after_forgetting)
        signals.pairs_restored.connect(protected.follow_chosen)
        signals.deciding_job_asked.connect(export.deciding_job)
        signals.decisions_version_asked.connect(export.decisions_version)
        signals.judging_asked.connect(judging)
        signals.collection_hidden.connect(deletion.cancel_runs)
        signals.deleting_collection.connect(deletion.delete_review)
