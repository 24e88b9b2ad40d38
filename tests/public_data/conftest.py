"""Checks on public data sets, which are not part of the project. They run when TEST_DATA_DIR is set."""

import os
from pathlib import Path

import pytest

collect_ignore_glob = [] if os.environ.get("TEST_DATA_DIR") else ["*"]


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ["TEST_DATA_DIR"]).resolve()
    assert folder.is_dir(), f"TEST_DATA_DIR is {folder}, which is not a folder"
    return folder
