"""An arena with a long simulated past: 1,500 prompts, 50 models, 20,000 voters and their votes."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta

import numpy as np
from django.core.management.color import no_style

from benchmarks.scratch_arena import fill_pool, start_django
from benchmarks.simulated_votes import WINNERS, draw_outcomes
from tests.support.services import Postgres

PROMPTS, MODELS, VOTERS = 1500, 50, 20_000
POSTGRES_OPTIONS = "-c shared_buffers=1GB -c max_wal_size=4GB"
BEGINNING = datetime(2026, 1, 1, tzinfo=UTC)
_random = np.random.default_rng(1)
_strength = _random.normal(0, 0.6, MODELS)


@contextmanager
def arena_on(database: str) -> Iterator[None]:
    """Start Django on an empty "sqlite" or "postgresql" database. The server is set up as Compose's."""
    own_server = database == "postgresql" and not os.environ.get("BENCHMARK_DATABASE_URL")
    with Postgres(options=POSTGRES_OPTIONS) if own_server else nullcontext() as server:
        if server:
            os.environ["BENCHMARK_DATABASE_URL"] = server.url
        os.environ["ARENA_VOTES_PER_HOUR"] = "100000000"
        start_django()
        yield


def fill_to(votes: int) -> None:
    """Add simulated votes until there are that many."""
    from django.db import connection

    from battles.models import Contestant, Prompt
    from battles.pairing.drawing import Priority
    from battles.pairing.records import replace_priorities
    from voting.models import Vote, Voter

    if not Prompt.objects.exists():
        fill_pool(PROMPTS, MODELS)
        joined = (BEGINNING - timedelta(hours=n) for n in range(VOTERS))
        Voter.objects.bulk_create((Voter(joined_at=time) for time in joined), batch_size=1000)
    if (missing := votes - Vote.objects.count()) > 0:
        print(f"Simulating {missing:,} votes", file=sys.stderr)
        ids = list(Voter.objects.order_by("pk").values_list("pk", flat=True)[:VOTERS])
        add_votes(_random.choice(ids, missing))
    names = Contestant.objects.order_by("pk").values_list("name", flat=True)
    ratings = (1000 + _strength * 400 / np.log(10)).tolist()
    replace_priorities({name: Priority(rating, 5, 1) for name, rating in zip(names, ratings, strict=True)})
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # as autovacuum would have, over the months
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")


def add_votes(voters: np.ndarray) -> None:
    """One honest vote for each entry, on a random battle that the voter has not seen."""
    from django.db import connections, transaction

    from battles.models import Battle, Output
    from infra.database import insert_rows
    from voting.models import Showing, Vote

    connection = connections["default"]
    outputs = np.array(Output.objects.order_by("prompt", "contestant").values_list("pk", "prompt"))
    ids, prompt_ids = outputs[:, 0].reshape(PROMPTS, MODELS), outputs[::MODELS, 1]
    battles = {(a, b): pk for pk, a, b in Battle.objects.values_list("pk", "output_a", "output_b")}
    seen = set(Showing.objects.values_list("voter", "battle"))
    next_battle = max(battles.values(), default=0) + 1
    first_showing = (Showing.objects.order_by("-pk").values_list("pk", flat=True).first() or 0) + 1
    new_battles, shown = [], []
    draws = _random_battles()
    for voter in voters.tolist():
        for prompt, first, second in draws:
            pair = int(ids[prompt, first]), int(ids[prompt, second])
            if (voter, battle := battles.setdefault(pair, next_battle)) not in seen:
                break
        if battle == next_battle:
            new_battles.append(
                (battle, secrets.token_hex(12), int(prompt_ids[prompt]), *pair, 0, False, False)
            )
            next_battle += 1
        seen.add((voter, battle))
        shown.append((voter, battle, int(prompt_ids[prompt]), _strength[first] - _strength[second]))
    outcomes = draw_outcomes(_random, np.array([row[3] for row in shown])).tolist()
    seconds = _random.lognormal(3.3, 0.5, len(shown)).tolist()
    sides = _random.choice(["model_a", "model_b"], len(shown)).tolist()
    operations = connection.ops

    def when(number: int) -> object:
        return operations.adapt_datetimefield_value(BEGINNING + timedelta(seconds=15 * number))

    with transaction.atomic():
        in_rounds = ["free_places", "passed_over", "not_needed"]
        insert_rows(Battle, ["id", "token", "prompt", "output_a", "output_b", *in_rounds], new_battles)
        fixed = {"place": "", "told": True, "qualifying": False, "ad_hoc": False, "state": "voted"}
        insert_rows(
            Showing,
            ["id", "token", "voter", "battle", "prompt", "left", "shown_at", *fixed],
            (
                (pk, secrets.token_hex(12), *row[:3], side, when(pk), *fixed.values())
                for pk, (row, side) in enumerate(zip(shown, sides, strict=True), first_showing)
            ),
        )
        duration = Vote._meta.get_field("time_to_vote").get_db_prep_value
        insert_rows(
            Vote,
            ["showing", "token", "winner", "cast_at", "time_to_vote", "eligibility", "language"],
            (
                (
                    *(pk, secrets.token_hex(12), WINNERS[outcome], when(pk + 1)),
                    *(duration(timedelta(seconds=taken), connection), "eligible", ""),
                )
                for pk, (outcome, taken) in enumerate(zip(outcomes, seconds, strict=True), first_showing)
            ),
        )
        with connection.cursor() as cursor:
            for statement in operations.sequence_reset_sql(no_style(), [Battle, Showing]):
                cursor.execute(statement)


def _random_battles() -> Iterator[tuple[int, int, int]]:
    """A prompt and two models, by number, the lower first."""
    while True:
        drawn = _random.integers([PROMPTS, MODELS, MODELS], size=(10_000, 3))
        yield from ((prompt, min(a, b), max(a, b)) for prompt, a, b in drawn.tolist() if a != b)
