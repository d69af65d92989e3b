import gc
import os
import shutil
import signal
from contextlib import ExitStack
from itertools import groupby
from unittest.mock import patch

import pytest
from django.db import connection
from django.test import TransactionTestCase
from django.utils import translation
from hypothesis import HealthCheck, settings

from dedupsite.stack.programs import find_program
from tests.support.commands import PYTHON, Processes, environment
from tests.support.database import migrated_database, read_tables, restore_tables
from tests.support.forking import YOUNG_OBJECTS, can_fork, forking_python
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
gc.set_threshold(YOUNG_OBJECTS)


def pytest_addoption(parser):
    parser.addoption("--database", default="sqlite", choices=["sqlite", "server"])
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def pytest_make_parametrize_id(val, argname):
    """All workers must give a test the same name, and packed bytes hold the time of day."""
    return argname if isinstance(val, bytes) and b"\0" in val else None


def databases_of(item):
    """Return where the test runs. One that needs no database runs once, beside SQLite's."""
    if item.get_closest_marker("server"):
        return {"server"}
    if item.get_closest_marker("embedded") or not {"db", "transactional_db"} & {*item.fixturenames}:
        return {"sqlite"}
    return {"server", "sqlite"}


def slow_tests(items):
    """Yield those marked `slow`, and the cases that a `sampled` test leaves to the full run."""
    for _, cases in groupby(items, lambda item: item.nodeid.partition("[")[0]):
        for number, item in enumerate(cases):
            sampled = item.get_closest_marker("sampled")
            if item.get_closest_marker("slow") or (sampled and number % sampled.kwargs["every"]):
                yield item


@pytest.hookimpl(tryfirst=True)  # Before -k, which would change the sample.
def pytest_collection_modifyitems(config, items):
    database, slow = config.getoption("--database"), config.getoption("--slow")

    left_out = set() if slow else {*slow_tests(items)}

    def wanted(item):
        return database in databases_of(item) and item not in left_out

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)
    if database == "server" and not os.environ["TEST_DATABASE_URL"]:
        for item in items:
            item.add_marker(pytest.mark.skip(reason="needs MariaDB or MySQL, and mysqlclient"))


def pytest_collection_finish():
    gc.freeze()  # Every full collection would go through all the modules again.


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


@pytest.fixture(scope="session")
def django_db_modify_db_settings_parallel_suffix():
    """Each worker has a data folder and a server of its own, so the database keeps its name."""


@pytest.fixture(scope="session")
def django_db_keepdb(request):
    """On SQLite, start from a migrated copy."""
    if embedded := connection.vendor == "sqlite":
        shutil.copy(request.getfixturevalue("_migrated_database"), connection.settings_dict["NAME"])
    return embedded


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        migrated = read_tables()
    with patch.object(TransactionTestCase, "_fixture_teardown", lambda _: restore_tables(migrated)):
        yield


@pytest.fixture(scope="session")
def _forking_python(pytestconfig):
    with ExitStack() as stack:
        server = forking_python(environment(), pytestconfig.getoption("--database"))
        yield stack.enter_context(server) if can_fork() else PYTHON[0]


@pytest.fixture(autouse=True)
def _python(request, _forking_python):
    """Commands are forks, unless the test is marked `unforked`."""
    real = PYTHON[0]
    if not request.node.get_closest_marker("unforked"):
        PYTHON[0] = _forking_python
    yield
    PYTHON[0] = real


@pytest.fixture(scope="session")
def _migrated_database():
    return migrated_database()


@pytest.fixture
def migrated_home(tmp_path, _migrated_database):
    """A data folder of the test's own, whose SQLite database has its tables already."""
    home = Processes(tmp_path).home
    home.mkdir(mode=0o700)
    shutil.copy(_migrated_database, home / "dedupsite.sqlite3")
    return home


@pytest.fixture
def processes(request, tmp_path):
    if not request.node.get_closest_marker("unforked"):
        request.getfixturevalue("migrated_home")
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

    # The headless shell opens a tab in a third of the time.
    program = find_program(
        "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    )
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
