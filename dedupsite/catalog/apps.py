from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class CatalogConfig(AppConfig):
    name = "dedupsite.catalog"
    verbose_name = _("Catalog")

    def ready(self) -> None:
        from dedupsite.catalog import deletion, importing, previews, rekeying, withdrawal
        from dedupsite.catalog.checks import check_character_set
        from dedupsite.catalog.chores import register_chores
        from dedupsite.catalog.exports.downloads import write_export
        from dedupsite.catalog.statistics import describe_tables
        from dedupsite.jobs.kinds import Kind, register

        checks.register(check_character_set, checks.Tags.database)
        post_migrate.connect(describe_tables)
        register_chores()
        register("import", Kind(importing.import_upload))
        register("withdraw upload", Kind(withdrawal.withdraw_upload, cancellable=False))
        register("preview rules", Kind(previews.preview_rules, quick=True))
        register("change rules", Kind(rekeying.rekey))
        register("export", Kind(write_export, quick=True))
        register("delete collection", Kind(deletion.delete_collection, cancellable=False))
        register("delete fingerprints", Kind(deletion.delete_keyspace, cancellable=False))
