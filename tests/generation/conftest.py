import pytest

from battles.generation import pacing
from tests.support.endpoint import MockEndpoint


@pytest.fixture
def mock():
    with MockEndpoint() as server:
        yield server


@pytest.fixture
def endpoint(mock, transactional_db, monkeypatch):
    """Threads have connections of their own, so these tests really commit."""
    monkeypatch.setattr(pacing, "FIRST_BACKOFF_SECONDS", 0)
    return mock
