"""Servers that others set up: one URL means the same to every client, and TLS is enforced."""

from contextlib import contextmanager

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler
from django.urls import reverse
from kombu import Connection
from redis import Redis

from dedupsite import environment
from dedupsite.deployment import checks
from dedupsite.frontier import QueueError, open_queue
from dedupsite.jobs.models import CrawlQueue
from dedupsite.jobs.monitoring import servers
from dedupsite.stack.mysql import PrivateMySQL
from dedupsite.stack.processes import Group
from dedupsite.stack.sockets import socket_folder
from filters import FilterError, open_filter
from filters.server_options import celery_url
from tests.support.servers import certificate, redis_on_port


@pytest.fixture
def use_redis(monkeypatch, tmp_path):
    def use(url, admin, number):
        """Write through each client, and see that all of them wrote to one database."""
        admin.flushall()
        monkeypatch.setenv("REDIS_URL", url)
        own = environment.server_urls(tmp_path)[1]
        with Redis.from_url(own) as site, Connection(celery_url(own)) as celery:
            site.set("site", 1)
            celery.channel().client.set("celery", 1)
        with open_queue(url) as queue, open_filter(url) as seen:
            queue.put(1)
            seen.add("a")
        assert list(admin.info("keyspace")) == [f"db{number}"]

    return use


def test_a_redis_url_means_the_same_to_every_client(tmp_path, use_redis):
    with socket_folder(tmp_path) as sockets:
        socket = sockets / "redis.sock"
        server, port = redis_on_port(tmp_path, "--requirepass", "a;b", "--unixsocket", socket)
        with Group(server), Redis("127.0.0.1", port, password="a;b") as admin:
            for url in (
                f"redis://:a;b@127.0.0.1:{port}/3",
                f"redis://:a%3Bb@127.0.0.1:{port}?db=3&socket_timeout=5",
                f"redis://127.0.0.1:{port}/3?password=a%3Bb",
                f"redis://:a;b@localhost/3?unix_socket={socket}",
                f"unix://default:a;b@{socket}?db=3",
                f"unix://{socket}?db=3&password=a%3Bb",
            ):
                use_redis(url, admin, 3)


def test_every_client_shows_its_certificate_to_redis(tmp_path, use_redis):
    cert, key = certificate(tmp_path)
    files = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert]
    server, port = redis_on_port(tmp_path, *files, tls=True)
    url = f"rediss://127.0.0.1:{port}/2?ssl_ca_certs={cert}&ssl_certfile={cert}&ssl_keyfile={key}"
    with Group(server), Redis.from_url(url) as admin:
        for spelling in ("", "&ssl_cert_reqs=CERT_REQUIRED", "&ssl_cert_reqs=required"):
            use_redis(url + spelling, admin, 2)


def test_after_a_failover_the_next_call_finds_the_new_primary(tmp_path):
    with socket_folder(tmp_path) as sockets:
        pair = [redis_on_port(tmp_path, "--unixsocket", sockets / name) for name in "ab"]
        (address := sockets / "primary").symlink_to(sockets / "a")
        with Group(*dict(pair)), Redis("127.0.0.1", pair[0][1]) as old:
            queue, seen = open_queue(f"unix://{address}"), open_filter(f"unix://{address}")
            for opening in (open_queue, open_filter):
                opening(f"unix://{sockets}/b").close()
            queue.put(1)
            old.replicaof("127.0.0.1", pair[1][1])
            address.unlink()
            address.symlink_to(sockets / "b")
            with pytest.raises(QueueError):
                queue.put(2)
            with pytest.raises(FilterError):
                seen.add("a")
            queue.put(2)
            assert (queue.get(), seen.add("a")) == (2, False)


def test_an_evicting_redis_is_warned_of(settings, tmp_path, admin_client):
    server, port = redis_on_port(tmp_path, "--maxmemory-policy", "allkeys-lru")
    settings.REDIS_URL = f"redis://127.0.0.1:{port}"
    with Group(server), Redis("127.0.0.1", port) as admin:
        assert checks.check_redis() == []
        admin.config_set("maxmemory", "50mb")
        assert [each.id for each in checks.check_redis()] == ["deployment.W004"]
        CrawlQueue.objects.create(name="shop", url=f"{settings.REDIS_URL}?order=fifo")
        page = admin_client.get(reverse("admin:jobs_job_queues")).text
        assert "Redis drops keys" in page
        assert "The Redis of “shop” drops items" in page
        assert servers.celery_connects(settings.REDIS_URL)
    assert not servers.celery_connects(settings.REDIS_URL)


@contextmanager
def mysql_with(folder, *options):
    with socket_folder(folder) as sockets:
        server = PrivateMySQL(folder, sockets)
        server._command = [*server._command, *options]
        with Group(server):
            yield server.url


@contextmanager
def site_database(url):
    connection = ConnectionHandler({"default": environment.database(url)})["default"]
    try:
        yield connection
    finally:
        connection.close()


@pytest.mark.server
@pytest.mark.django_db
def test_required_tls_is_never_plain_text(tmp_path, monkeypatch):
    cert, key = certificate(tmp_path)
    shown = f"ssl_ca={cert}&ssl-cert={cert}&ssl_key={key}"
    requiring = ("ssl_mode=REQUIRED", "ssl-mode=required", f"ssl-ca={cert}", shown)
    logging = ["--log-bin=log", "--server-id=1", "--binlog-format=STATEMENT"]
    logging += ["--general-log", f"--general-log-file={tmp_path}/general.log"]
    with mysql_with(tmp_path, "--tls-version=", "--loose-skip-ssl", *logging) as url:
        log = (tmp_path / "general.log").read_text
        logins = log().count("Connect\t")
        for options in (*requiring, "ssl_mode=VERIFY_CA", "ssl_mode=VERIFY_IDENTITY"):
            with pytest.raises(FilterError, match=r"TLS|SSL"):
                open_filter(f"{url}&{options}")
            with site_database(f"{url}&{options}") as connection:
                for _ in range(2):
                    with pytest.raises(OperationalError, match=r"TLS|SSL"):
                        connection.cursor()
        assert log().count("Connect\t") == logins
        with site_database(url) as connection:
            monkeypatch.setattr(servers, "connection", connection)
            assert [each.id for each in checks.check_binary_log(["default"])] == ["deployment.W005"]
        assert log().count("Connect\t") > logins
    with mysql_with(tmp_path, f"--ssl-cert={cert}", f"--ssl-key={key}", f"--ssl-ca={cert}") as url:
        for options in requiring:
            with open_filter(f"{url}&{options}", name=options) as seen:
                assert not seen.add("a")
            with site_database(f"{url}&{options}") as connection:
                monkeypatch.setattr(servers, "connection", connection)
                assert checks.check_binary_log(["default"]) == []
        (tmp_path / "other").mkdir()
        with pytest.raises(FilterError, match=r"TLS|SSL"):
            open_filter(f"{url}&ssl_ca={certificate(tmp_path / 'other')[0]}")
