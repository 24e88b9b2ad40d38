import os
import shutil

import pytest
from django.conf import settings as django_settings

import arena.celery  # noqa: F401  (or tasks would go to Celery's default broker)
from tests.support.samples import write_texts
from tests.support.services import NOT_DURABLE, Postgres, program
from tests.support.site import Site, migrated_database

LONG = ("faults", "journeys", "generation", "releases", "arena")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skips_in_ci((yield))


def _fail_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure in CI: {report.longrepr}"
    return report


def pytest_collection_modifyitems(config, items):
    # The long files go first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: (item.path.name != "test_installed.py", item.path.parent.name not in LONG))
    # On PostgreSQL, leave out the tests that never touch the suite's database. They would run the same.
    if os.environ.get("TEST_DATABASE") == "postgresql":
        others = {
            item
            for item in items
            if not any(map(item.get_closest_marker, ("django_db", "either_database")))
            and "django_db_setup" not in item.fixturenames
        }
        others.update(item for item in items if item.get_closest_marker("one_database"))
        config.hook.pytest_deselected(items=list(others))
        items[:] = [item for item in items if item not in others]


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    database = django_settings.DATABASES["default"]
    if "postgresql" in database["ENGINE"]:
        with Postgres(database["PORT"], NOT_DURABLE):
            yield
    else:
        shutil.copy(migrated_database(), database["TEST"]["NAME"])
        yield


@pytest.fixture(scope="session")
def django_db_keepdb():
    """So that the copy above is used. It is in a scratch folder."""
    return True


@pytest.fixture(scope="session")
def texts(tmp_path_factory):
    return write_texts(tmp_path_factory.mktemp("texts"))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def small_turns(monkeypatch):
    for module in ("adding", "finishing", "steps"):
        monkeypatch.setattr(f"battles.staging.{module}.TEXTS_IN_A_TURN", 2)
    monkeypatch.setattr("battles.staging.steps.ROWS_IN_A_TURN", 2)


@pytest.fixture(scope="module")
def chromium():
    # Playwright runs an event loop in this thread, which Django mistakes for async code.
    from playwright.sync_api import sync_playwright

    # The first has no windows to set up, and opens a page in a third of the time.
    executable = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    with chromium.new_context() as context:
        yield context.new_page()
