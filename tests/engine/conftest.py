import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from humaneval_ratings.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """Run `humaneval-ratings` in this process. An exception that escapes it fails the test."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def golden(tmp_path):
    """A copy of the golden dump."""
    return shutil.copytree(Path(__file__).parent / "golden", tmp_path / "golden")
