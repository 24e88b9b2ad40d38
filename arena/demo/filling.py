"""Filling the demo with invented models, answers written for it, and simulated votes."""

import math
import random
import tomllib
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from arena.demo.benchmark import run_benchmark
from battles.models import Category, Contestant, Output, Prompt, PromptSet
from dumps.history import import_history
from humaneval_ratings import records
from humaneval_ratings.style import count_style

SOURCE = "the demo's simulation"
VOTES = 3000
VOTERS = 150
TIE_RATE = 0.12
PULL_OF_LENGTH = 0.7  # simulated voters like long answers, which gives style control something to do


@transaction.atomic
def fill_demo() -> None:
    content = tomllib.loads(files(__package__).joinpath("content.toml").read_text("utf-8"))
    contestants = {
        name: Contestant.objects.create(
            name=name, maker=model["maker"], licence=model["licence"], **content["cards"][name]
        )
        for name, model in content["models"].items()
    }
    prompt_set = PromptSet.objects.create(name="demo")
    answered = []
    for entry in content["prompts"]:
        prompt = Prompt.objects.create(
            prompt_set=prompt_set,
            category=Category.objects.get_or_create(name=entry["category"])[0],
            turns=[entry["text"]],
            status=Prompt.Status.APPROVED,
        )
        answered.append(
            [
                Output.objects.create(prompt=prompt, contestant=contestants[name], turns=[text.strip()])
                for name, text in entry["answers"].items()
            ]
        )
    with TemporaryDirectory() as scratch:
        _simulate(Path(scratch), answered, content["models"])
        import_history(Path(scratch), SOURCE, credit="No person cast them.", into_open_arena=True)
    run_benchmark()


def _simulate(folder: Path, answered: list[list[Output]], models: dict[str, dict[str, float]]) -> None:
    chance = random.Random(1)
    styles = {output: count_style(output.turns) for outputs in answered for output in outputs}
    battles: list[records.Battle] = []
    votes = []
    while len(battles) < VOTES:
        a, b = chance.sample(chance.choice(answered), 2)
        model_a, model_b = models[a.contestant.name], models[b.contestant.name]
        if chance.random() > model_a["share"] * model_b["share"]:
            continue
        longer = (styles[a].length - styles[b].length) / (styles[a].length + styles[b].length)
        odds = math.exp(model_a["strength"] - model_b["strength"] + PULL_OF_LENGTH * longer)
        winner: records.Winner = "model_a" if chance.random() < odds / (1 + odds) else "model_b"
        number = str(len(battles))
        battles.append(
            records.Battle(
                battle_id=number,
                category=a.prompt.category.name,
                prompt_id=a.prompt.key,
                model_a=a.contestant.name,
                model_b=b.contestant.name,
                style_a=styles[a],
                style_b=styles[b],
            )
        )
        votes.append(
            records.Vote(
                vote_id=number,
                battle_id=number,
                voter=str(chance.randrange(VOTERS)),
                winner="tie" if chance.random() < TIE_RATE else winner,
                left=chance.choice(["model_a", "model_b"]),
            )
        )
    records.write_records(folder / records.BATTLES_FILE, battles)
    records.write_records(folder / records.VOTES_FILE, votes)
