from django.apps import AppConfig
from django.core.checks import Tags, register
from django.db.backends.signals import connection_created


class DeploymentConfig(AppConfig):
    name = "dedupsite.deployment"

    def ready(self) -> None:
        from dedupsite.deployment import checks, tls

        connection_created.connect(tls.require_tls)
        register(checks.check_hosts)
        register(checks.check_storage)
        register(checks.check_packet_size, Tags.database)
        register(checks.check_binary_log, Tags.database)
        register(checks.check_redis, deploy=True)
        register(checks.check_stored_files, Tags.database, deploy=True)
