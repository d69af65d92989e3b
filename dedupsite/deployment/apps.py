from django.apps import AppConfig
from django.core.checks import Tags, register


class DeploymentConfig(AppConfig):
    name = "dedupsite.deployment"

    def ready(self) -> None:
        from dedupsite.deployment import checks

        register(checks.check_hosts)
        register(checks.check_storage)
        register(checks.check_packet_size, Tags.database)
        register(checks.check_binary_log, Tags.database)
        register(checks.check_redis, deploy=True)
        register(checks.check_stored_files, Tags.database, deploy=True)
