"""The API with 300 simulated models, beside an empty Django view in the same server.

python -m benchmarks.api_speed sqlite
python -m benchmarks.api_speed postgresql
"""

import argparse
import os
import statistics

from benchmarks.busy_arena import arena_on
from benchmarks.crowd import Client, run_load
from benchmarks.serving import served

CLIENTS, TURNS, SECONDS = 8, 11, 0.6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    parser.add_argument("--votes", type=int, default=60_000)
    parser.add_argument("--nights", type=int, default=30)
    options = parser.parse_args()
    with arena_on(options.database):
        fill(options.nights, options.votes)
        compare()


def fill(nights: int, votes: int) -> None:
    from tests.support.simulated_year import fill_year

    fill_year(nights=nights, votes=votes)


def compare() -> None:
    from ratings import snapshots
    from ratings.api.ids import board_id

    board = snapshots.opening_board(snapshots.current().boards)
    paths = {
        "An empty view": "/baseline/empty/",
        f"A board of {len(board.models)} models": f"/api/v1/boards/{board_id(board)}/",
        "`leaderboard/`": "/api/v1/leaderboard/",
        "`models/`": "/api/v1/models/",
        "A model's history": "/api/v1/models/simulated-010/history/",
    }
    os.environ["ARENA_API_PER_MINUTE"] = "100000000"  # still counted, and never reached
    with served(workers=1) as port:  # with two, the rate depends on how the connections fall to them
        clients = [Client(port, "", keep_alive=True) for _ in range(CLIENTS)]

        def rate(path: str) -> float:
            return run_load(clients, lambda client: client.send(path.encode()), SECONDS).rate

        _, *turns = [[rate(path) for path in paths.values()] for _ in range(TURNS + 1)]
    print("| Request | A second | Against the empty view |\n|---|---|---|")
    for place, name in enumerate(paths):
        shares = sorted(turn[place] / turn[0] for turn in turns)
        share = f"{statistics.median(shares):.2f}x ({shares[0]:.2f} to {shares[-1]:.2f})"
        print(f"| {name} | {statistics.median(turn[place] for turn in turns):,.0f} | {share} |")


if __name__ == "__main__":
    main()
