"""Backing up an arena of simulated votes on SQLite, and restoring it on SQLite and PostgreSQL.

python -m benchmarks.backup_speed
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.busy_arena import arena_on, fill_to
from benchmarks.serving import ARENA
from tests.support.services import Postgres

# A child's peak memory starts from that of the process that forked it, so a small one goes between.
MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    with arena_on("sqlite"), TemporaryDirectory() as scratch, Postgres() as postgres:
        fill_to(parser.parse_args().votes)
        backup = Path(scratch, "arena.zip")
        print("| Step | Time | Peak memory |\n|---|---|---|")
        measure("Back up", ["backup", backup])
        for name, url in (("SQLite", ""), ("PostgreSQL", postgres.url)):
            measure(
                f"Restore on {name}",
                ["restore", backup],
                ARENA_DATA_DIR=f"{scratch}/{name}",
                DATABASE_URL=url,
            )
        print(f"\nThe backup has {backup.stat().st_size / 1e6:.0f} MB.")


def measure(step: str, arguments: list[object], **settings: str) -> None:
    start = time.perf_counter()
    kilobytes = subprocess.check_output(
        [sys.executable, "-c", MEASURED, ARENA, *arguments], env=os.environ | settings
    )
    print(f"| {step} | {time.perf_counter() - start:.0f} s | {int(kilobytes) / 1000:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
