"""The rating engine as a wheel, built from the very code that this site runs."""

import hashlib
import logging
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import humaneval_ratings

logger = logging.getLogger(__name__)
_PACKAGE = Path(humaneval_ratings.__file__).parent
# An installed arena carries the engine's project files. In a checkout they lie beside the package.
_CARRIED = Path(__file__).parent / "engine_project"
PROJECT_FILES = ("pyproject.toml", "README.md", "LICENSE")


@dataclass(frozen=True)
class Wheel:
    name: str
    content: bytes
    sha256: str


@cache
def engine_wheel() -> Wheel:
    """Hatchling's builds are reproducible, so every process and host offers the same bytes."""
    project = _CARRIED if _CARRIED.is_dir() else _PACKAGE.parent
    with TemporaryDirectory(prefix="arena-wheel-") as scratch:
        folder = Path(scratch)
        for name in PROJECT_FILES:
            shutil.copyfile(project / name, folder / name)
        for path in _PACKAGE.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                copy = folder / path.relative_to(_PACKAGE.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)  # without its permissions, which differ between hosts
        build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
        subprocess.run(build, cwd=folder, check=True, capture_output=True, text=True, timeout=60)
        (built,) = (folder / "dist").iterdir()
        content = built.read_bytes()
    return Wheel(built.name, content, hashlib.sha256(content).hexdigest())


def offered_wheel() -> Wheel | None:
    """None if it cannot be built, which must not take a dump's page down."""
    try:
        return engine_wheel()
    except (OSError, subprocess.SubprocessError) as error:
        logger.error("The engine's wheel cannot be built: %s %s", error, getattr(error, "stderr", None) or "")
        return None
