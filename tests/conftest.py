"""The fixed cast, and the real parts that tests may ask for."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit
from zlib import crc32

import hypothesis
import pytest
from django.conf import settings
from django.core.signals import request_finished, request_started
from django.db import connection
from django.utils.module_loading import import_string

from annotation.background import jobs
from benchmarks.chromium import find_chromium
from tests.support import factories

DATABASE_FIXTURES = {"db", "transactional_db", "open_site"}

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--half",
        type=int,
        choices=[0, 1],
        help="For two runs on different databases: each takes half of the tests that do not depend on the database.",
    )


def pytest_collection_modifyitems(config, items):
    def is_in_both(item):
        uses_database = item.get_closest_marker("django_db") or DATABASE_FIXTURES.intersection(item.fixturenames)
        return uses_database and not item.get_closest_marker("either_database")

    if (half := config.getoption("half")) is not None:
        # By file, so that a module's fixtures are made once.
        items[:] = [item for item in items if is_in_both(item) or crc32(item.path.name.encode()) % 2 == half]


def missing(reason):
    """Skip for want of a browser, service or corpus; in CI, where all must be there, fail."""
    (pytest.fail if os.environ.get("SAMSVAR_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture
def project(db):
    return factories.make_project()


@pytest.fixture
def lead(project):
    return project.members.get(is_lead=True)


@pytest.fixture
def annotator(project):
    return factories.make_member(project, "annotator")


@pytest.fixture
def outsider(db):
    return factories.make_account("outsider")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("SAMSVAR_CORPORA", "")
    if not folder or not Path(folder).is_dir():
        missing("SAMSVAR_CORPORA does not name the folder of the papers' corpora")
    return Path(folder).resolve()


@pytest.fixture
def samsvar(tmp_path):
    """Runs the command in a folder and an installation of its own."""
    only_for_this_process = ("DATABASE_URL", "REDIS_URL", "DJANGO_ALLOW_ASYNC_UNSAFE")
    env = {name: value for name, value in os.environ.items() if name not in only_for_this_process}
    env |= {"SAMSVAR_HOME": str(tmp_path / "home"), "DJANGO_SETTINGS_MODULE": "samsvar.settings"}

    def run(*arguments, check=True):
        command = [sys.executable, "-m", "samsvar", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", timeout=300)
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stderr
        return result

    run.env = env
    return run


@pytest.fixture
def own_home(settings, tmp_path):
    """An empty SAMSVAR_HOME for this process. The broker stays in the shared one, where workers look for it."""
    import_string(settings.JOBS_CELERY_APP)
    settings.SAMSVAR_HOME = tmp_path / "own-home"
    settings.SAMSVAR_HOME.mkdir()
    return settings.SAMSVAR_HOME


@pytest.fixture
def worker(transactional_db):
    """A real Celery worker on the test database: through Redis where REDIS_URL is set, else through files."""
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        database = f"sqlite:///{name}"
    else:
        database = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
    env = os.environ | {"DATABASE_URL": database, "DJANGO_SETTINGS_MODULE": "samsvar.settings"}
    command = [sys.executable, "-m", "celery", "-q", "-A", "samsvar", "worker"]
    process = subprocess.Popen(command, env=env, cwd=settings.SAMSVAR_HOME)
    try:
        wait_until(jobs.worker_is_running)
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


@pytest.fixture(scope="session")
def chromium():
    path = find_chromium()
    if not path:
        missing("Chromium is not on PATH, and SAMSVAR_CHROMIUM does not name it")
    from playwright.sync_api import sync_playwright

    # Playwright's event loop makes Django take the test for asynchronous code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    # It also gives the test a new database connection. The old one would stay open, and a restore refuses then.
    connection.close()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_page(chromium, live_server, transactional_db):
    """Opens a browser of its own, signed in as a member or account. A script error or CSP breach fails the test."""
    contexts, faults, serving = [], [], set()

    def open_as(who=None, **options):
        context = chromium.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        if who:
            session = factories.client_of(who).cookies[settings.SESSION_COOKIE_NAME].value
            context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}])
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return context.new_page()

    def note_start(**_):
        serving.add(threading.get_ident())

    def note_end(**_):
        serving.discard(threading.get_ident())

    request_started.connect(note_start)
    request_finished.connect(note_end)
    yield open_as
    # A page saves as it closes. On PostgreSQL, a request that outlives the test deadlocks with emptying the tables.
    for context in contexts:
        context.set_offline(True)
        context.close()
    time.sleep(0.1)
    wait_until(lambda: serving <= {threading.get_ident()})
    assert not faults
