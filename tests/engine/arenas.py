"""Small invented arenas, written as plain JSON so that the tests lean on no engine type."""

import json
import math
import random

from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.leaderboard import Parameters


class Arena:
    def __init__(self, battles=(), votes=()):
        self.battles, self.votes = list(battles), list(votes)

    def battle(self, a, b, *winners, **fields):
        """Add a battle. Each winner is a word, or a dict of a vote's fields."""
        battle_id = f"b{len(self.battles)}"
        self.battles.append({"battle_id": battle_id, "category": "c", "model_a": a, "model_b": b, **fields})
        for winner in winners:
            said = winner if isinstance(winner, dict) else {"winner": winner}
            self.votes.append({"vote_id": f"v{len(self.votes)}", "battle_id": battle_id, **said})
        return self

    def record(self, a, b, wins, losses, ties=0, **fields):
        for winner in ["model_a"] * wins + ["model_b"] * losses + ["tie"] * ties:
            self.battle(a, b, winner, **fields)
        return self

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        return write_lines(folder / "battles.jsonl", self.battles), write_lines(
            folder / "votes.jsonl", self.votes
        )

    def boards(self, folder, **parameters):
        return compute_leaderboard(*self.write(folder), Parameters(**{"bootstrap": 20, **parameters})).boards

    def models(self, folder, **parameters):
        (board,) = self.boards(folder, **parameters)
        return {model.model: model for model in board.models}


def simulated(seed, *, models=5, battles=200, votes_each=2, voters=8, left_bonus=0.0, arena=None, **fields):
    chance = random.Random(seed)
    arena = arena or Arena()
    for _ in range(battles):
        a, b = chance.sample(range(models), 2)
        style_a, style_b = (style(chance.randrange(50, 900), *chance.choices(range(4), k=3)) for _ in "ab")
        votes = []
        for voter in chance.sample(range(voters), votes_each):
            left = chance.choice(["model_a", "model_b"])
            odds = 0.3 * (b - a) + (left_bonus if left == "model_a" else -left_bonus)
            winner = "model_a" if chance.random() < 1 / (1 + math.exp(-odds)) else "model_b"
            votes.append(
                {
                    "voter": f"t{voter}",
                    "winner": chance.choices([winner, "tie", "both_bad"], [17, 2, 1])[0],
                    "weight": chance.choice([0.25, 0.5, 1, 1]),
                    "left": left,
                }
            )
        prompt = f"p{chance.randrange(20)}"
        arena.battle(f"m{a}", f"m{b}", *votes, prompt_id=prompt, style_a=style_a, style_b=style_b, **fields)
    return arena


def style(length, markdown=0, lists=0, headers=0):
    return {"length": length, "markdown": markdown, "lists": lists, "headers": headers}


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
