from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop


class CatalogConfig(AppConfig):
    name = "dedupsite.catalog"
    verbose_name = _("Catalog")

    def ready(self) -> None:
        from dedupsite.catalog import deletion
        from dedupsite.catalog.exports import comparisons, maps, send
        from dedupsite.catalog.exports.downloads import write_export
        from dedupsite.catalog.rules import change, preview
        from dedupsite.catalog.scheduled.tasks import register_tasks
        from dedupsite.catalog.uploads import capture_parts, import_job, remove
        from dedupsite.catalog.uploads.job_origin import is_short, origin
        from dedupsite.db.checks import check_character_set
        from dedupsite.db.sqlite_statistics import describe_tables
        from dedupsite.jobs.kinds import Kind, register

        checks.register(check_character_set, checks.Tags.database)
        post_migrate.connect(describe_tables)
        register_tasks()
        register(
            gettext_noop("import"),
            Kind(import_job.import_upload, origin=origin, is_short=is_short, unit="bytes"),
        )
        register(capture_parts.KIND, Kind(capture_parts.read_pages))
        register(
            gettext_noop("withdraw upload"),
            Kind(remove.withdraw_upload, cancellable=False, origin=origin),
        )
        register(gettext_noop("preview rules"), Kind(preview.preview_rules, quick=True))
        register(gettext_noop("change rules"), Kind(change.rekey))
        register(gettext_noop("export"), Kind(write_export, quick=True))
        register(comparisons.KIND, Kind(comparisons.write_comparison))
        register(maps.KIND, Kind(maps.write_map))
        register(send.KIND, Kind(send.send, results=send.results))
        register(
            gettext_noop("delete collection"), Kind(deletion.delete_collection, cancellable=False)
        )
        register(
            gettext_noop("delete fingerprints"), Kind(deletion.delete_keyspace, cancellable=False)
        )
