"""A crawlers' request queue that the site has been told of."""

from os.path import realpath
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from django.db import models
from django.utils.translation import gettext_lazy as _

from dedupsite.frontier.opening import open_request_queue
from dedupsite.frontier.queues import Queue
from dedupsite.jobs.models.schedules import Schedule
from filters.server_options import redis_url

_REDIS_PORT = 6379
_SHOWN_OPTIONS = {"db", "group", "unix_socket", "order", "maxsize", "lease_seconds", "max_tries"}


class CrawlQueue(models.Model):
    name = models.CharField(_("name"), max_length=100)
    url = models.TextField(_("URL"))

    class Meta:
        verbose_name = _("request queue")
        verbose_name_plural = _("request queues")
        permissions = [("control_crawlqueue", "Can fill, pause and purge request queues")]

    def __str__(self) -> str:
        return f"{self.name} ({self.address})"

    @property
    def address(self) -> str:
        """The URL without its credentials, or any option that could hold some."""
        start, _, query = self.url.partition("?")
        scheme, _, place = start.partition("://")
        place = place if scheme.lower() == "disk" else place.rpartition("@")[2]
        shown = [pair for pair in parse_qsl(query) if pair[0] in _SHOWN_OPTIONS]
        return f"{scheme}://{place}?{urlencode(shown, safe='/')}".removesuffix("?")

    @property
    def identity(self) -> tuple[object, ...]:
        """What two spellings of one queue share. Credentials and limits are no part of it."""
        scheme, _, place = self.url.partition("?")[0].partition("://")
        if scheme.lower() == "disk":
            return self.name, realpath(unquote(place))
        if self.on_kafka:
            return self.name, frozenset(place.lower().strip("/").split(","))
        parts = urlsplit(redis_url(self.url))
        database = int(dict(parse_qsl(parts.query))["db"])
        return self.name, parts.hostname, parts.port or _REDIS_PORT, parts.path, database

    @property
    def schedules(self) -> list[Schedule]:
        """Those that send to it."""
        return [
            schedule
            for schedule in Schedule.objects.order_by("name")
            if any(options.get("queue") == self.pk for options in schedule.chores.values())
        ]

    @property
    def on_kafka(self) -> bool:
        return self.url.lower().startswith("kafka:")

    def open(self, patience: int | None = None) -> Queue:
        """A page gives `patience`, the seconds after which a silent Redis is an error."""
        url = self.url
        if patience and url.lower().startswith(("redis", "unix")):
            start, _, query = url.partition("?")
            url = f"{start}?{query}&socket_connect_timeout={patience}&socket_timeout={patience}"
        return open_request_queue(url, self.name)
