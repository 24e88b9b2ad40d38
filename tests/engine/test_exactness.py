"""Method 1 is frozen: the golden dump must give these bytes under every release, on every machine."""

import gzip
import hashlib
import os
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from humaneval_ratings import ids, vote_process
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.errors import InputError
from humaneval_ratings.leaderboard import Parameters, decode_leaderboard
from humaneval_ratings.manifest import decode_manifest
from humaneval_ratings.workers import worker_pool
from tests.engine.arenas import simulated

GOLDEN_SHA256 = "1a750d77badc2a3eee0eca58188c93da3ff0505e8efdff78e5d1915c00ea2121"
ROOT = Path(__file__).parents[2]


def run_manifest_command(folder, *extra, **variables):
    (folder / "leaderboard.json").unlink()
    command = decode_manifest((folder / "manifest.json").read_bytes()).command.split()
    arguments = [sys.executable, "-m", "humaneval_ratings", *command[1:], *extra]
    subprocess.run(arguments, cwd=folder, env=os.environ | variables, check=True, capture_output=True)
    return hashlib.sha256((folder / "leaderboard.json").read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("threads", "variables"),
    [
        ("1", {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}),
        ("7", {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}),
    ],
)
def test_the_golden_dump_gives_the_same_bytes_in_any_environment(golden, threads, variables):
    assert run_manifest_command(golden, "--threads", threads, **variables) == GOLDEN_SHA256


def test_gzipped_inputs_give_the_same_bytes(golden):
    for name in ("battles.jsonl", "votes.jsonl"):
        (golden / f"{name}.gz").write_bytes(gzip.compress((golden / name).read_bytes()))
        (golden / name).unlink()
    assert run_manifest_command(golden) == GOLDEN_SHA256


def test_the_python_function_gives_what_the_command_wrote(golden):
    found = compute_leaderboard(f"{golden}/battles.jsonl", f"{golden}/votes.jsonl", Parameters(min_votes=10))
    assert found == decode_leaderboard((golden / "leaderboard.json").read_bytes())


def test_blas_keeps_to_one_thread_until_the_last_of_two_overlapping_runs_ends():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"), ExitStack() as first:
        before = threads()
        first.enter_context(worker_pool(1))
        with worker_pool(1):
            first.close()
            assert threads() <= {1}
        assert threads() == before


def test_a_second_process_decodes_the_votes_alike(tmp_path, monkeypatch):
    files, parameters = simulated(1).write(tmp_path), Parameters(resample="voter")
    alone = compute_leaderboard(*files, parameters, threads=1)
    monkeypatch.setattr(vote_process, "WORTHWHILE_BYTES", 0)
    monkeypatch.setattr(vote_process, "decode_votes", None)  # so that only the other process can do it
    assert compute_leaderboard(*files, parameters, threads=2) == alone


def test_a_fault_met_in_the_second_process_is_reported_with_its_line(tmp_path, monkeypatch):
    arena = simulated(1)
    arena.votes[6]["winner"] = "nobody"
    monkeypatch.setattr(vote_process, "WORTHWHILE_BYTES", 0)
    with pytest.raises(InputError, match=r"votes\.jsonl, line 7: winner"):
        compute_leaderboard(*arena.write(tmp_path), threads=2)


def test_ids_with_equal_hashes_are_still_told_apart(tmp_path, monkeypatch):
    expected = simulated(1).boards(tmp_path)
    monkeypatch.setattr(ids, "hash", len, raising=False)
    assert simulated(1).boards(tmp_path) == expected


def test_the_engine_pins_what_the_site_pins():
    engine, site = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT / "engine", ROOT)
    )
    assert all("==" in requirement for requirement in engine["dependencies"])
    assert set(engine["dependencies"]) <= set(site["dependencies"])


def test_the_methodology_ships_inside_the_package(command):
    assert command("methodology").out == (ROOT / "docs/methodology.md").read_text(encoding="utf-8")


def test_the_command_starts_without_django_or_scipys_heavy_parts():
    script = "import sys, humaneval_ratings.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert not {"scipy.optimize", "scipy.sparse", "scipy.special", "django"} & set(loaded.split())
