"""What the jobs share."""

import io
import json
import secrets
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from benchmarks.scratch_arena import fill_pool

if TYPE_CHECKING:
    from django.contrib.auth.models import User

    from battles.models import Round

VOTERS = 2000


class Job(NamedTuple):
    label: str
    run: Callable[[], object]
    has_baseline: bool = True  # not if it works after a commit, which an outer transaction would put off


def command(*arguments: object) -> Callable[[], object]:
    return partial(call_command, *map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def admin() -> "User":
    from django.contrib.auth.models import User

    return User.objects.get_or_create(username="benchmark admin", is_staff=True, is_superuser=True)[0]


def in_admin(page: str, form: Mapping[str, object]) -> Callable[[], None]:
    return posting(admin(), f"/admin/{page}", form)


def posting(sender: "User", address: str, form: Mapping[str, object]) -> Callable[[], None]:
    browser = Client(headers={"host": "localhost"})
    browser.force_login(sender)

    def run() -> None:
        if (status := browser.post(address, form).status_code) != 302:
            raise RuntimeError(f"The form at {address} was not accepted ({status}).")

    return run


def write_rows(name: str, rows: Iterable[dict[str, str]]) -> Path:
    path = Path(settings.ARENA_DATA_DIR, f"{name}.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def pool_for_rounds(name: str, prompts: int, models: int) -> int:
    """Returns how many outputs it has."""
    from battles.models import Prompt

    fill_pool(prompts, models, name)
    Prompt.objects.filter(prompt_set__name=name).update(rounds_only=True)
    return prompts * models


def draft(name: str, scale: float) -> "Round":
    from rounds.files import RoundFile, save_draft

    pool_for_rounds(name, int(1500 * scale), models=20)
    models = [f"model-{number:03}" for number in range(20)]
    return save_draft(RoundFile(name, models, overall_set=name, battles_per_model=int(10_000 * scale)))


def judged_round(name: str, scale: float) -> "Round":
    """With five counted votes on each battle."""
    from infra.database import insert_rows
    from voting.models import Showing, Vote, Voter

    round_ = draft(name, scale)
    command("round", "open", name)()
    voters = [voter.pk for voter in Voter.objects.bulk_create(Voter() for _ in range(VOTERS))]
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    taken = Vote._meta.get_field("time_to_vote").get_db_prep_value(timedelta(seconds=30), connection)
    shown = {"round": round_.pk, "left": "model_a", "place": "counted", "state": "voted", "shown_at": now}
    shown |= {"told": False, "qualifying": False, "ad_hoc": False}
    cast = {"winner": "tie", "eligibility": "eligible", "cast_at": now, "time_to_vote": taken, "language": ""}
    places = [battle for battle in round_.battles.values_list("pk", "prompt") for _ in range(5)]
    with transaction.atomic():
        insert_rows(
            Showing,
            ["token", "voter", "battle", "prompt", *shown],
            (
                (secrets.token_hex(12), voters[number % VOTERS], *battle, *shown.values())
                for number, battle in enumerate(places)
            ),
        )
        showings = list(round_.showings.values_list("pk", flat=True))
        votes = ((secrets.token_hex(12), pk, *cast.values()) for pk in showings)
        insert_rows(Vote, ["token", "showing", *cast], votes)
        round_.battles.update(free_places=0)
    if connection.vendor == "postgresql":  # as autovacuum would have
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    round_.refresh_from_db()
    return round_
