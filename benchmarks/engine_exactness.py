"""Install the engine by itself under each given Python, and check that nothing changes its bytes.

python -m benchmarks.engine_exactness python3.11 python3.12 python3.13
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.engine_runs import ROOT, WORK, environment, simulated_dump
from benchmarks.simulated_votes import Shape
from humaneval_ratings.compute import compute_files

SETTINGS = [
    ("2", {}),
    (
        "1",
        {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4", "PYTHONHASHSEED": "1"},
    ),
    (
        "7",
        {"OPENBLAS_CORETYPE": "Sandybridge", "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA", "LC_ALL": "C"},
    ),
]
DESCRIBE = (
    "import importlib.util, platform, numpy, threadpoolctl;"
    "assert not importlib.util.find_spec('django');"
    "print(platform.python_version(), threadpoolctl.threadpool_info()[0]['architecture'])"
)


def main() -> None:
    dumps = [simulated_dump(shape) for shape in (Shape(1_000_000, 100), Shape(20_000, 30, 50))]
    out = WORK / "exactness.json"
    expected = []
    for dump in dumps:
        compute_files(dump / "battles.jsonl", dump / "votes.jsonl", out)
        expected.append(_digest(out))
    differing = 0
    for python in sys.argv[1:] or [sys.executable]:
        version = _output([python, "-c", "import platform; print(platform.python_version())"], ROOT, {})
        programs = environment(f"engine-{version}", str(ROOT / "engine"), python=python)
        engine = programs / "humaneval-ratings"
        _output([engine, "methodology"], WORK, {})
        for threads, variables in SETTINGS:
            _output([engine, "verify", ROOT / "tests/engine/golden", "--threads", threads], WORK, variables)
            found = []
            for dump in dumps:
                _output([engine, "compute", "--threads", threads, "--out", out], dump, variables)
                found.append(_digest(out))
            differing += found != expected
            machine = _output([programs / "python", "-c", DESCRIBE], WORK, variables)
            verdict = "same" if found == expected else "DIFFERENT"
            print(f"Python {machine}, {threads} threads, {variables}: {verdict}", flush=True)
    sys.exit(1 if differing else 0)


def _output(command: list[str | Path], folder: Path, variables: dict[str, str]) -> str:
    return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True).strip()


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


if __name__ == "__main__":
    main()
