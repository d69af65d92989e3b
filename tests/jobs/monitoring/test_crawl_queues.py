"""Registering request queues, and what the queue states page shows of them."""

import re
from html import unescape

import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse

from dedupsite.frontier import open_queue
from dedupsite.jobs.models import CrawlQueue
from dedupsite.stack.processes import Group
from dedupsite.stack.services import free_port
from tests.support.servers import redis_on_port

ADD, QUEUES = reverse("admin:jobs_crawlqueue_add"), reverse("admin:jobs_job_queues")


def route(name, queue):
    return reverse(f"admin:jobs_crawlqueue_{name}", args=[queue.pk])


def test_no_page_shows_the_password_or_a_requests_secrets(admin_client, tmp_path):
    server, port = redis_on_port(tmp_path, "--requirepass", "hunter2")
    url = f"redis://:hunter2@127.0.0.1:{port}/1?password=hunter2"
    with Group(server):
        pages = [admin_client.post(ADD, {"name": "", "new_url": url})]
        pages.append(admin_client.post(ADD, {"name": "q", "new_url": url}, follow=True))
        queue = CrawlQueue.objects.get()
        pages.append(admin_client.post(route("change", queue), {"name": "shop"}, follow=True))
        secret = {"url": "https://me:hunter2@example.com/<b>", "cookies": {"a": "hunter2"}}
        open_queue(url, name="shop").put_many([secret, secret, b"\xff", "\ud800", {"n": 1}])
        open_queue(url, name="shop").lease().bury("gone")
        pages += [admin_client.get(route(name, queue)) for name in ("change", "purge", "delete")]
        pages.append(working := admin_client.get(QUEUES))
    pages += [
        down := admin_client.get(QUEUES),
        admin_client.post(route("pause", queue), follow=True),
    ]
    assert f"redis://127.0.0.1:{port}/1" in working.text
    assert working.text.count("example.com/&lt;b&gt;") == 2
    assert "The request queue “shop” cannot be used." in down.text
    assert "The queue cannot be used: cannot use the queue" in pages[-1].text
    assert {page.status_code for page in pages} == {200}
    assert not [page for page in pages if "hunter2" in page.text]
    assert "hunter2" not in str(list(LogEntry.objects.values()))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("memory://", "cannot be shared"),
        ("disk://here", "must be absolute"),
        ("disk://{}?name=x", "its own field"),
        ("https://example.com/", "must start with one of"),
        ("unix://{}/nothing.sock", "No such file"),
    ],
)
def test_a_queue_that_cannot_be_used_is_not_registered(admin_client, tmp_path, url, cause):
    assert cause in admin_client.post(ADD, {"name": "q", "new_url": url.format(tmp_path)}).text
    assert not CrawlQueue.objects.exists()


def test_a_queue_is_registered_once_however_it_is_spelled(admin_client, tmp_path):
    admin_client.post(ADD, {"name": "q", "new_url": f"disk://{tmp_path}"})
    again = admin_client.post(ADD, {"name": "q", "new_url": f"disk://{tmp_path}/./?maxsize=5"})
    assert "registered already" in again.text
    assert admin_client.post(route("change", CrawlQueue.objects.get()), {"name": "q"}).url
    admin_client.post(ADD, {"name": "other", "new_url": f"disk://{tmp_path}"})
    assert CrawlQueue.objects.count() == 2


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("redis://host", "redis://:secret@HOST:6379/0?order=fifo", True),
        ("redis://host/1", "redis://host?db=1", True),
        ("redis://host/1", "redis://host/2", False),
        ("unix:///a.sock", "unix:///b.sock", False),
        ("kafka://a:1,b:1", "kafka://b:1,a:1/?group=g", True),
    ],
)
def test_which_urls_name_the_same_queue(one, other, same):
    assert (CrawlQueue(url=one).identity == CrawlQueue(url=other).identity) == same


def test_errors_are_chinese_on_a_chinese_page(admin_client, tmp_path):
    server, port = redis_on_port(tmp_path, "--requirepass", "right")
    (tmp_path / "file").touch()
    (tmp_path / "q.sqlite3").write_text("no database " * 100)
    open_queue(f"disk://{tmp_path}/made?order=lifo", name="q").close()
    urls = [
        *(f"disk://{tmp_path}{end}" for end in ("", "/file/x", "/made?order=fifo")),
        *(f"disk://{tmp_path}?{query}" for query in ("maxsize=x", "maxsize=-1", "order=x", "x=1")),
        *(f"redis://:wrong@127.0.0.1:{port}{end}" for end in ("", "/x", "?x=1")),
        f"redis://127.0.0.1:{free_port('127.0.0.1', 0)}",
        f"unix://{tmp_path}/nothing.sock",
        "ftp://x",
    ]
    names = {"redis", "url", "order", "fifo", "lifo", "priority", "maxsize", "name"}
    admin_client.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-hans"
    with Group(server):
        for url in urls:
            page = admin_client.post(ADD, {"name": "q", "new_url": url}).text
            error = unescape(re.search(r'errorlist nonfield"><li>(.*?)</li>', page)[1])
            prose = re.sub(r"[!-~]*[/_][!-~]*", "", error)
            assert set(re.findall(r"[a-z]{2,}", prose.lower())) <= names, error
