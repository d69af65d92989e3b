from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class JobsConfig(AppConfig):
    name = "dedupsite.jobs"
    verbose_name = _("Background work")

    def ready(self) -> None:
        from dedupsite.jobs.kinds import Kind, register
        from dedupsite.jobs.schedules import runs

        register(
            runs.KIND,
            Kind(
                runs.run_tasks,
                results=runs.successes_of,
                origin=runs.origin,
                start_anew=runs.run_again,
            ),
        )
