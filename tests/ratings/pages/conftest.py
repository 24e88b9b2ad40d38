import pytest


@pytest.fixture(autouse=True)
def _quick_ratings(db, settings):
    settings.ARENA_BOOTSTRAP = 40
