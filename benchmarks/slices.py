"""How often a planted weakness is found, and how often one is named where there is none.

python -m benchmarks.slices [--arenas N]

Every vote is simulated. Beside the test stands a plain 95% interval over each tag's votes, against 50%.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from humaneval_ratings.compare.results import model_results
from humaneval_ratings.compare.slices import slices_on
from humaneval_ratings.dataset import load_dataset
from humaneval_ratings.records import BATTLES_FILE, VOTES_FILE, Battle, Labels, Vote, write_records

MOST_FALSE_WEAKNESSES = 0.06
FEWEST_FOUND = 0.9
PLANTED = "tag 0"


@dataclass(frozen=True)
class Design:
    """A prompt's own chance of a win is drawn about the win rate. Low `steadiness` makes its votes agree."""

    name: str
    win_rate: float = 0.5
    planted: float | None = None
    tags: int = 20
    prompts: int = 100  # with each tag
    votes: int = 3  # on each prompt
    steadiness: float = 4


DESIGNS = [
    Design("20% planted on one tag", planted=0.2),
    Design("20% planted, one vote a prompt", planted=0.2, votes=1),
    Design("Equal"),
    Design("Equal, one vote a prompt", votes=1),
    Design("Equal, ten votes that nearly always agree", votes=10, steadiness=0.2),
    Design("Equal, 10 prompts a tag", prompts=10),
    Design("Evenly weaker, 40%", win_rate=0.4),
    Design("Evenly weaker, 20%", win_rate=0.2),
    Design("Evenly weaker, 20%, one vote a prompt", win_rate=0.2, votes=1),
    Design("Evenly weaker, 20%, 10 prompts a tag", win_rate=0.2, prompts=10),
]


def weaknesses(design: Design, seed: int) -> tuple[set[str], set[str]]:
    """The tags that the test calls weaknesses in one arena, and those that the plain interval does."""
    generator = np.random.default_rng(seed)
    rate = np.full((design.tags, design.prompts, 1), design.win_rate)
    rate[0] = design.planted or design.win_rate
    chance = generator.beta(rate * design.steadiness, (1 - rate) * design.steadiness)
    won = generator.random((design.tags, design.prompts, design.votes)) < chance
    prompts = {f"{tag} {number}": (tag, number) for tag, number in np.ndindex(won.shape[:2])}
    battles = (
        Battle(battle_id=id_, prompt_id=id_, category="all", model_a="a", model_b="b") for id_ in prompts
    )
    votes = (
        Vote(vote_id=f"{id_} {number}", battle_id=id_, winner="model_a" if win else "model_b")
        for id_, place in prompts.items()
        for number, win in enumerate(won[place])
    )
    with TemporaryDirectory() as scratch:
        files = Path(scratch, BATTLES_FILE), Path(scratch, VOTES_FILE)
        write_records(files[0], battles)
        write_records(files[1], votes)
        dataset = load_dataset(*files, details=True)
    labels: dict[str | None, Labels] = {
        id_: Labels(id_, tags=[f"tag {tag}"]) for id_, (tag, _) in prompts.items()
    }
    results = dict(model_results(dataset, labels, only=["a"]))["a"]
    found = {each.name for each in slices_on(results, results.boards[0], "b") if each.finding == "weakness"}
    share = won.mean(axis=(1, 2))
    upper = share + 1.96 * np.sqrt(share * (1 - share) / won[0].size)
    return found, {f"tag {tag}" for tag in np.flatnonzero(upper < 0.5)}


def share_of(design: Design, found: list[set[str]]) -> float:
    """Of arenas in which the planted tag was found or, with none planted, any tag was named."""
    return float(np.mean([PLANTED in tags if design.planted else bool(tags) for tags in found]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arenas", type=int, default=1000)
    seeds = range(parser.parse_args().arenas)
    print("| Design | The test | Plain interval |\n|---|---|---|")
    met = True
    with ProcessPoolExecutor() as pool:
        for design in DESIGNS:
            runs = pool.map(partial(weaknesses, design), seeds, chunksize=20)
            tested, plain = (share_of(design, list(each)) for each in zip(*runs, strict=True))
            met &= tested >= FEWEST_FOUND if design.planted else tested <= MOST_FALSE_WEAKNESSES
            print(f"| {design.name} | {tested:.1%} | {plain:.1%} |", flush=True)
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
