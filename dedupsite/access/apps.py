from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccessConfig(AppConfig):
    name = "dedupsite.access"

    def ready(self) -> None:
        from dedupsite.access.groups import provide_groups

        post_migrate.connect(provide_groups, sender=self)
