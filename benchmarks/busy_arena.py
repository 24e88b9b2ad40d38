"""An arena with a long simulated past: 1,500 prompts, 50 models, 20,000 voters and their votes."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from typing import Any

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
    place_of = {pk: place for place, pk in enumerate(ids.ravel().tolist())}
    battle_at = np.zeros(PROMPTS * MODELS * MODELS, np.int64)
    for pk, a, b in Battle.objects.values_list("pk", "output_a", "output_b").iterator():
        battle_at[place_of[a] * MODELS + place_of[b] % MODELS] = pk
    pairing = _unseen_pairings(voters, battle_at)
    prompt, first, second = np.unravel_index(pairing, (PROMPTS, MODELS, MODELS))
    founding = np.sort(np.unique(pairing, return_index=True)[1])
    founding = founding[battle_at[pairing[founding]] == 0]
    battle_at[pairing[founding]] = battle_at.max() + 1 + np.arange(len(founding))
    battle = battle_at[pairing]
    first_showing = (Showing.objects.order_by("-pk").values_list("pk", flat=True).first() or 0) + 1
    showing = first_showing + np.arange(len(voters))
    winners = np.array(WINNERS)[draw_outcomes(_random, _strength[first] - _strength[second])]
    seconds = _random.lognormal(3.3, 0.5, len(voters))
    sides = _random.choice(["model_a", "model_b"], len(voters))
    duration = Vote._meta.get_field("time_to_vote").get_db_prep_value

    def when(number: int) -> object:
        return connection.ops.adapt_datetimefield_value(BEGINNING + timedelta(seconds=15 * number))

    with _loading_in_bulk(), transaction.atomic():
        battles = np.array([battle, prompt_ids[prompt], ids[prompt, first], ids[prompt, second]])
        insert_rows(
            Battle,
            ["token", "id", "prompt", "output_a", "output_b", "free_places", "passed_over", "not_needed"],
            ((*row, 0, False, False) for row in _with_tokens(*battles[:, founding])),
        )
        fixed = {"place": "", "told": True, "qualifying": False, "ad_hoc": False, "state": "voted"}
        insert_rows(
            Showing,
            ["token", "id", "voter", "battle", "prompt", "left", "shown_at", *fixed],
            (
                (*row, when(row[1]), *fixed.values())
                for row in _with_tokens(showing, voters, battle, prompt_ids[prompt], sides)
            ),
        )
        insert_rows(
            Vote,
            ["token", "showing", "winner", "cast_at", "time_to_vote", "eligibility", "language"],
            (
                (
                    token,
                    pk,
                    winner,
                    when(pk + 1),
                    duration(timedelta(seconds=taken), connection),
                    "eligible",
                    "",
                )
                for token, pk, winner, taken in _with_tokens(showing, winners, seconds)
            ),
        )
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), [Battle, Showing]):
                cursor.execute(statement)


def _unseen_pairings(voters: np.ndarray, battle_at: np.ndarray) -> np.ndarray:
    """For each entry, a prompt and two models as one number, which is a place in `battle_at`."""
    from voting.models import Showing

    pairing_of = np.zeros(battle_at.max() + 1, np.int64)
    pairing_of[battle_at] = np.arange(len(battle_at))
    shown = np.fromiter(Showing.objects.values_list("voter", "battle").iterator(), "i8,i8")
    seen = shown["f0"] * len(battle_at) + pairing_of[shown["f1"]]
    pairing = np.zeros(len(voters), np.int64)
    again = np.ones(len(voters), bool)
    while again.any():
        first, step = _random.integers([0, 1], MODELS, size=(again.sum(), 2)).T
        models = np.sort([first, (first + step) % MODELS], axis=0)
        prompt = _random.integers(PROMPTS, size=len(first))
        pairing[again] = np.ravel_multi_index((prompt, *models), (PROMPTS, MODELS, MODELS))
        _, firsts = np.unique(np.concatenate([seen, voters * len(battle_at) + pairing]), return_index=True)
        again[:] = True
        again[firsts[firsts >= len(seen)] - len(seen)] = False
    return pairing


def _with_tokens(*columns: np.ndarray) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(columns[0]), 10_000):
        for row in zip(*(column[start : start + 10_000].tolist() for column in columns), strict=True):
            yield secrets.token_hex(12), *row


@contextmanager
def _loading_in_bulk() -> Iterator[None]:
    """With the indexes in memory, and foreign keys unchecked. Closing the connection undoes both."""
    from django.db import connection

    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET session_replication_role = replica")
        else:
            cursor.execute("PRAGMA cache_size = -4000000")
            cursor.execute("PRAGMA foreign_keys = OFF")
    yield
    connection.close()
