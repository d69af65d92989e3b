from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class JobsConfig(AppConfig):
    name = "dedupsite.jobs"
    verbose_name = _("Background work")

    def ready(self) -> None:
        from dedupsite.jobs import schedules
        from dedupsite.jobs.kinds import Kind, register

        register(schedules.KIND, Kind(schedules.do_chores))
