"""An arena of simulated models with a past, for tests, benchmarks and looking at pages.

    arena shell -c "from tests.support.simulated_year import fill_year; fill_year()"

The newest snapshot is really published, from simulated votes. The earlier ones are made up around the same
strengths: their battles and votes files are empty, so they do not verify.
"""

import math
import random
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction
from django.utils import timezone

from battles.models import Contestant
from dumps import store
from dumps.history import import_history
from humaneval_ratings import records
from humaneval_ratings.audit import Audit
from humaneval_ratings.files import encode_document
from humaneval_ratings.leaderboard import Board, Estimate, Inputs, Leaderboard, RatedModel, StyleCoefficients
from humaneval_ratings.manifest import write_manifest
from ratings.models import Snapshot
from ratings.publishing import publish
from ratings.rating import site_parameters
from ratings.timelines import record_timelines

CATEGORIES = ("coding", "reasoning", "writing")
LICENCES = ("Apache-2.0", "MIT", "Proprietary", "Research only")
POINTS = 400 / math.log(10)
LENGTH_PULL = 0.8


@dataclass(frozen=True)
class Simulated:
    name: str
    strength: float
    length: int
    entered: float  # as a share of the year


def fill_year(models=300, nights=365, votes=60_000, names=(), seed=1):
    """`names` replace those of the first models. Returns all the names."""
    draw = random.Random(seed)
    players = [
        Simulated(
            names[number] if number < len(names) else f"simulated-{number:03}",
            draw.gauss(1000, 110),
            draw.randrange(500, 2500),
            0 if number < max(models // 3, 4) else draw.random(),
        )
        for number in range(models)
    ]
    start = timezone.now() - timedelta(days=nights - 1)
    Contestant.objects.bulk_create(
        Contestant(
            name=player.name,
            maker=f"Simulated lab {number % 12 + 1}",
            licence=LICENCES[number % len(LICENCES)],
            takes_temperature=number % 25 != 3,
            entered_at=start + timedelta(days=player.entered * (nights - 1)),
            retired_at=timezone.now() if number % 40 == 5 else None,
        )
        for number, player in enumerate(players)
    )
    for night in range(nights - 1):
        _made_up_night(players, (night + 1) / nights, votes, start + timedelta(days=night), draw)
    with TemporaryDirectory() as scratch:
        _write_votes(Path(scratch), players, votes, draw)
        import_history(Path(scratch), "simulation", credit="The votes are simulated.", into_open_arena=True)
    publish()
    return [player.name for player in players]


def _write_votes(folder, players, count, draw):
    battles, votes = [], []
    for number in range(count):
        a, b = draw.sample(players, 2)
        while draw.random() < max(a.entered, b.entered) ** 8:  # newcomers have had few battles
            a, b = draw.sample(players, 2)
        style_a, style_b = (
            records.Style(int(each.length * draw.uniform(0.5, 1.5)), *(draw.randrange(n) for n in (12, 6, 3)))
            for each in (a, b)
        )
        longer = (style_a.length - style_b.length) / (style_a.length + style_b.length)
        chance = 1 / (1 + math.exp((b.strength - a.strength) / POINTS - LENGTH_PULL * longer))
        winner = "tie" if draw.random() < 0.1 else "model_a" if draw.random() < chance else "model_b"
        battles.append(
            records.Battle(
                battle_id=f"b{number}",
                category=CATEGORIES[number % len(CATEGORIES)],
                prompt_id=f"p{number % 600}",
                model_a=a.name,
                model_b=b.name,
                style_a=style_a,
                style_b=style_b,
            )
        )
        voter, left = f"voter-{draw.randrange(500)}", draw.choice(("model_a", "model_b"))
        votes.append(
            records.Vote(vote_id=f"v{number}", battle_id=f"b{number}", voter=voter, winner=winner, left=left)
        )
    records.write_records(folder / records.BATTLES_FILE, battles)
    records.write_records(folder / records.VOTES_FILE, votes)


def _made_up_night(players, elapsed, votes, cutoff, draw):
    parameters, inputs = site_parameters(), Inputs("0" * 64, "0" * 64)
    each = 2 * votes / len(players)
    boards = [
        _made_up_board(category, players, elapsed, each / len(CATEGORIES) if category else each, draw)
        for category in (None, *CATEGORIES)
    ]
    leaderboard = encode_document(Leaderboard(1, 1, parameters, inputs, boards))
    audit = encode_document(Audit(1, 1, parameters, inputs, []))
    contents = {records.LEADERBOARD_FILE: leaderboard, records.AUDIT_FILE: audit}
    with TemporaryDirectory() as scratch, transaction.atomic():
        folder = Path(scratch)
        for name, data in (contents | {records.BATTLES_FILE: b"", records.VOTES_FILE: b""}).items():
            (folder / name).write_bytes(data)
        notice = "This snapshot is made up."
        write_manifest(
            folder, cutoff=cutoff, licence="CC0", parameters=parameters, left_out={}, notice=notice
        )
        dump, files = store.upload(folder, cutoff)
        store.record(dump, files)
        record_timelines(Snapshot.objects.create(dump=dump, leaderboard_bytes=leaderboard, audit_bytes=audit))


def _made_up_board(category, players, elapsed, votes_a_year, draw):
    playing = [player for player in players if player.entered <= elapsed]
    votes = [10 + int(votes_a_year * (elapsed - player.entered)) for player in playing]
    ranked = [count >= site_parameters().min_votes for count in votes]
    margins = [2 * 1.96 * POINTS / math.sqrt(count) for count in votes]
    styled = [
        each.strength + draw.gauss(0, margin / 20) for each, margin in zip(playing, margins, strict=True)
    ]
    raw = [rating + (each.length - 1500) / 25 for each, rating in zip(playing, styled, strict=True)]
    estimates = zip(_estimates(raw, margins, ranked), _estimates(styled, margins, ranked), strict=True)
    models = [
        RatedModel(player.name, count, not has_rank, True, False, *both)
        for player, count, has_rank, both in zip(playing, votes, ranked, estimates, strict=True)
    ]
    models.sort(key=lambda model: -model.raw.rating)
    style = StyleCoefficients(LENGTH_PULL, 0, 0, 0)
    return Board(None, category, None, "text", votes=sum(votes) // 2, style_coefficients=style, models=models)


def _estimates(ratings, margins, ranked):
    rows = [(round(r, 2), round(r - m, 2), round(r + m, 2)) for r, m in zip(ratings, margins, strict=True)]
    lowers, uppers = (sorted(row[n] for row, has in zip(rows, ranked, strict=True) if has) for n in (1, 2))
    return [
        Estimate(rating, lower, upper, None, None)
        if not has_rank
        else Estimate(
            rating,
            lower,
            upper,
            1 + len(lowers) - bisect_right(lowers, upper),
            len(uppers) - bisect_left(uppers, lower),
        )
        for (rating, lower, upper), has_rank in zip(rows, ranked, strict=True)
    ]
