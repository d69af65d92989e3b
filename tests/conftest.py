import os
import signal
from zlib import crc32

import pytest
from django.utils import translation
from hypothesis import HealthCheck, settings

from dedupsite.stack.programs import find_program
from tests.support.commands import Processes
from tests.support.servers import private_redis

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Playwright keeps an event loop in the main thread, in which Django would refuse to query.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
# A script's background job ignores SIGINT, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--parts", default="plain,sqlite", help="some of plain, sqlite and server")
    parser.addoption("--halves", action="store_true", help="give each database half of the tests")
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def parts_of(item, halves):
    """Return where the test runs. Plain tests need no database, or start their own."""
    if item.get_closest_marker("server"):
        return {"server"}
    if not {"db", "transactional_db"} & {*item.fixturenames}:
        return {"plain"}
    if item.get_closest_marker("embedded"):
        return {"sqlite"}
    databases = "server", "sqlite"
    return {databases[crc32(item.nodeid.encode()) % 2]} if halves else {*databases}


def pytest_collection_modifyitems(config, items):
    parts, halves = {*config.getoption("--parts").split(",")}, config.getoption("--halves")
    items[:] = [item for item in items if parts & parts_of(item, halves)]
    if "server" in parts and not os.environ.get("TEST_DATABASE_URL"):
        for item in items:
            item.add_marker(pytest.mark.skip(reason="needs MariaDB or MySQL, and mysqlclient"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _english():
    """A request leaves its language active in the thread."""
    translation.deactivate()


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture
def redis_server(tmp_path):
    with private_redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    """For tests that keep to names of their own, and never stop it."""
    with private_redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = find_program("chromium", "chromium-browser", "google-chrome")
    if program is None:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A browser tab. A script error, or a request that leaves the site, fails the test."""
    faults = []

    def keep_local(route):
        if route.request.url.startswith("http://127.0.0.1:"):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    with browser.new_context() as context:
        context.route("**/*", keep_local)
        tab = context.new_page()
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: faults.append(error))
        yield tab
    assert faults == []
