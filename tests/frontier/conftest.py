from contextlib import ExitStack
from uuid import uuid4

import pytest
from confluent_kafka import Producer

from dedupsite.frontier import open_queue
from tests.support.servers import redis_cluster


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with redis_cluster(tmp_path_factory.mktemp("cluster")) as url:
        yield url


@pytest.fixture(scope="session")
def kafka():
    host = Producer({"test.mock.num.brokers": 1, "log_level": 3})
    (broker,) = host.list_topics(timeout=30).brokers.values()
    yield f"kafka://{broker.host}:{broker.port}"
    host.flush(0)  # The cluster lives as long as this client does.


@pytest.fixture
def url(backend, request, tmp_path):
    """That of a new queue. More options can follow an `&`."""
    name = uuid4().hex
    if backend == "redis":
        return f"{request.getfixturevalue('redis').url}&name={name}"
    if backend == "kafka":
        # The built-in cluster waits this long for a group's members to come back.
        quick = "session.timeout.ms=4000&heartbeat.interval.ms=300&fetch.wait.max.ms=20"
        return f"{request.getfixturevalue('kafka')}?name={name}&group={name}&{quick}"
    local = {"memory": "memory://", "disk": f"disk://{tmp_path}/queues"}
    return f"{local.get(backend) or request.getfixturevalue(backend)}?name={name}"


@pytest.fixture
def opened(url):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(open_queue(url, **options))
