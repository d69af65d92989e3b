from django.apps import AppConfig
from django.core import checks
from django.utils.translation import gettext_lazy as _


class CatalogConfig(AppConfig):
    name = "dedupsite.catalog"
    verbose_name = _("Catalog")

    def ready(self) -> None:
        from dedupsite.catalog.checks import check_character_set
        from dedupsite.catalog.deletion import delete_collection
        from dedupsite.catalog.importing import import_upload
        from dedupsite.jobs.kinds import Kind, register

        checks.register(check_character_set, checks.Tags.database)
        register("import", Kind(import_upload))
        register("delete collection", Kind(delete_collection, cancellable=False))
