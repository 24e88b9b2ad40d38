"""The public pages with 300 simulated models, beside an empty Django view in the same server.

    python -m benchmarks.page_speed fill ARENA    # once; takes minutes
    python -m benchmarks.page_speed serve ARENA   # requests a second; needs wrk
    python -m benchmarks.page_speed render ARENA  # the time to make each page that is not kept yet

BENCHMARK_DATABASE_URL names a PostgreSQL database to use in place of SQLite. It must be empty before `fill`.
"""

import argparse
import os
import re
import secrets
import statistics
import subprocess
import urllib.request
from pathlib import Path

import django
from django.core.management import call_command

from benchmarks.scratch_arena import page_cost
from benchmarks.serving import served

ARENAS = {
    "night": {"nights": 1, "votes": 60_000},
    "busy": {"nights": 1, "votes": 300_000},
    "year": {"nights": 365, "votes": 60_000},
}
PAGES = (
    "/",
    "/leaderboard/",
    "/leaderboard/?q=lab+3",
    "/leaderboard/?format=csv",
    "/leaderboard/win-rates/",
    "/leaderboard/compare/",
    "/leaderboard/trust/",
    "/models/",
    "/models/profile/?name=simulated-010",
)
LOADS = {
    "empty view": ("/baseline/empty/", "gzip"),
    "board, gzip": ("/leaderboard/", "gzip"),
    "board, uncompressed": ("/leaderboard/", "identity"),
}
TURNS, SECONDS = 5, 2


def fill(arena: str) -> None:
    from tests.support.simulated_year import fill_year

    fill_year(**ARENAS[arena])


def serve(arena: str) -> None:
    with served(workers=1) as port:  # with two, the rate depends on how the connections fall to them
        loads = {name: (f"http://127.0.0.1:{port}{page}", coding) for name, (page, coding) in LOADS.items()}
        sizes = {name: _size(*load) for name, load in loads.items()}
        turns = [{name: _rate(*load) for name, load in loads.items()} for _ in range(TURNS)]
    for name in LOADS:
        rate = statistics.median(turn[name] for turn in turns)
        shares = sorted(turn[name] / turn["empty view"] for turn in turns)
        spread = f"{statistics.median(shares):.2f} ({shares[0]:.2f} to {shares[-1]:.2f})"
        print(f"{name:22}{sizes[name]:>9,} bytes{rate:>8,.0f} a second   {spread} of the empty view")


def _size(url: str, coding: str) -> int:
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept-Encoding": coding})) as reply:
        return len(reply.read())


def _rate(url: str, coding: str) -> float:
    command = ["wrk", "-t1", "-c8", f"-d{SECONDS}s", "-H", f"Accept-Encoding: {coding}", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0])


def render(arena: str) -> None:
    from django.test import Client

    client = Client(headers={"Host": "localhost", "Accept-Encoding": "gzip"})
    for page in PAGES:
        milliseconds, queries = page_cost(client, page)
        print(f"{page:40}{milliseconds:>6.0f} ms{queries:>4} queries")


def main() -> None:
    steps = {step.__name__: step for step in (fill, serve, render)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("arena", choices=ARENAS)
    options = parser.parse_args()
    database = os.environ.get("BENCHMARK_DATABASE_URL", "")
    folder = Path(__file__).parent / ".work" / f"pages-{options.arena}{'-postgresql' * bool(database)}"
    os.environ |= {
        "ARENA_DATA_DIR": str(folder),
        "DATABASE_URL": database,
        "REDIS_URL": "",
        "ARENA_SECRET_KEY": secrets.token_hex(32),
        "DJANGO_SETTINGS_MODULE": "arena.settings",
    }
    django.setup()
    call_command("migrate", verbosity=0)
    steps[options.step](options.arena)


if __name__ == "__main__":
    main()
