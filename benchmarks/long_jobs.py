"""The jobs that write much, each set up at a large size on simulated data, for `benchmarks.voter_waits`."""

import io
import json
import secrets
import zlib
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

from benchmarks.scratch_arena import PARAGRAPH, fill_pool
from benchmarks.simulated_votes import Shape, write_simulated_dump

if TYPE_CHECKING:
    from battles.models import Round

VOTERS = 2000


class Job(NamedTuple):
    label: str
    run: Callable[[], object]


def close(scale: float) -> Job:
    """One vote in twenty has the weight 0, and so loses its place."""
    from battles.models import Round
    from rounds.closing import finish_closing, stop_voting

    round_ = _judged_round("to close", scale)
    stop_voting(round_)

    def run() -> None:
        finish_closing(Round.objects.get(pk=round_.pk), lambda vote: min(zlib.crc32(vote.encode()) % 20, 1))

    return Job(f"Closing a round of {round_.showings.count():,} votes", run)


def open_(scale: float) -> Job:
    _draft("to open", scale)
    return Job(f"Opening a round of {100_000 * scale:,.0f} battles", _command("round", "open", "to open"))


def read(scale: float) -> Job:
    from django.contrib.auth.models import User

    from voting.models import Voter
    from voting.rounds.readers import tell_reader

    round_ = _judged_round("to read", scale)
    user = User.objects.create_user("organiser")
    Voter.objects.create(user=user)
    label = f"An organiser who votes reads {round_.battles.count():,} battles of a running round"
    return Job(label, partial(tell_reader, user, round_))


def exclude(scale: float) -> Job:
    from voting.models import Voter
    from voting.rounds.places import vacate_places_of

    showings = _judged_round("to exclude from", scale / 5).showings
    voters = Voter.objects.filter(pk__in=list(showings.values_list("voter", flat=True)[:100]))
    votes = showings.filter(voter__in=voters).count()
    return Job(f"Excluding voters with {votes:,} votes in a round", partial(vacate_places_of, voters))


def import_(scale: float) -> Job:
    votes = int(1_000_000 * scale)
    return Job(f"Importing {votes:,} votes", _command("import_dump", _history("history", votes)))


def replace(scale: float) -> Job:
    """The worst case: no battle or vote stays."""
    votes = int(200_000 * scale)
    _command("import_dump", _history("to replace", votes))()
    run = _command("import_dump", _history("others", votes, seed=2), "--source", "to replace", "--replace")
    return Job(f"Replacing {votes:,} imported votes", run)


def prompts(scale: float) -> Job:
    count = int(15_000 * scale)
    run = _command("import_prompts", _prompts_file("prompts", count), "--set", "prompts", "--approve")
    return Job(f"Importing {count:,} prompts", run)


def outputs(scale: float) -> Job:
    count = int(1500 * scale)
    _command("import_prompts", _prompts_file("to answer", count), "--set", "to answer")()
    run = _command("import_outputs", _outputs_file("outputs", count), "--set", "to answer")
    return Job(f"Importing {20 * count:,} outputs", run)


def newer_outputs(scale: float) -> Job:
    count = int(1500 * scale)
    _command("import_prompts", _prompts_file("to answer again", count), "--set", "again")()
    _command("import_outputs", _outputs_file("older", count), "--set", "again")()
    run = _command("import_outputs", _outputs_file("newer", count), "--set", "again", "--replace")
    return Job(f"Replacing {20 * count:,} outputs", run)


def translations(scale: float) -> Job:
    from battles.translating.importing import import_translations

    count = int(15_000 * scale)
    _command("import_prompts", _prompts_file("to translate", count), "--set", "to translate")()
    path = _write("fr", ({"id": f"p{each}", "text": f"{each}. {PARAGRAPH}"} for each in range(count)))
    return Job(f"Importing {count:,} translations", partial(import_translations, path, "to translate", "fr"))


def discard(scale: float) -> Job:
    from battles.models import PromptSet

    count = _pool_for_rounds("to discard", int(1500 * scale), models=20)
    page = f"promptset/{PromptSet.objects.get(name='to discard').pk}/delete/"
    return Job(f"Deleting a set with {count:,} outputs", _in_admin(page, {"post": "yes"}))


def rename(scale: float) -> Job:
    from battles.models import Contestant

    _pool_for_rounds("to rename", int(15_000 * scale), models=1)
    model = Contestant.objects.get(name="model-000")
    form = {"name": model.name, "aliases": "Renamed", "produces": "text", "token_limit_as": "max_tokens"}
    run = _in_admin(f"contestant/{model.pk}/change/", form | {"reasoning_tokens": 0})
    return Job(f"Renaming a model with {model.outputs.count():,} outputs", run)


def review(scale: float) -> Job:
    from battles.models import PromptSet

    count = _pool_for_rounds("to review", int(3000 * scale), models=20)
    page = f"output/?prompt__prompt_set__id__exact={PromptSet.objects.get(name='to review').pk}"
    form = {"action": "keep_away", "select_across": 1, "_selected_action": 0, "index": 0}
    return Job(f"Keeping {count:,} outputs from voters", _in_admin(page, form))


def adopt(scale: float) -> Job:
    from battles.models import Contestant, Endpoint, GenerationSettings, PromptSet

    count = _pool_for_rounds("to adopt", int(3000 * scale), models=20)
    endpoint = Endpoint.objects.create(name="never called", base_url="http://127.0.0.1:1/v1")
    form = {
        "contestants": Contestant.objects.create(name="newcomer", endpoint=endpoint, api_name="new").pk,
        "prompt_set": PromptSet.objects.get(name="to adopt").pk,
        "settings": GenerationSettings.default().pk,
        "unmatched": "adopt",
    }
    return Job(f"Recording the settings of {count:,} outputs", _in_admin("generationjob/add/", form))


def takedown(scale: float) -> Job:
    from django.contrib.auth.models import User

    from battles.models import Prompt
    from battles.takedowns import take_down

    models = int(500 * scale)
    _pool_for_rounds("to take down", 1, models)
    prompt = Prompt.objects.get(prompt_set__name="to take down")
    run = partial(take_down, prompt, User.objects.create_superuser("admin"), "A benchmark.")
    return Job(f"Taking down a prompt with {models:,} outputs", run)


def account(scale: float) -> Job:
    from django.contrib.auth.models import User

    from battles.models import Prompt
    from voting.account.personal_data import delete_account
    from voting.models import Voter

    questions = int(1000 * scale)
    _pool_for_rounds("asked", questions, models=2)
    user = User.objects.create_user("leaving")
    Voter.objects.create(user=user)
    Prompt.objects.filter(prompt_set__name="asked").update(author=user, origin=Prompt.Origin.AD_HOC)

    def run() -> None:
        delete_account(User.objects.get(username="leaving"))

    return Job(f"Deleting an account with {questions:,} questions of its own", run)


def sweeps(scale: float) -> Job:
    from django.contrib.auth.models import User
    from django.contrib.sessions.models import Session

    from arena.tasks import clear_sessions, clear_up
    from voting.models import Voter

    long_ago = timezone.now() - timedelta(days=1000)
    count = int(200_000 * scale)
    Session.objects.bulk_create(Session(secrets.token_hex(16), "x" * 250, long_ago) for _ in range(count))
    guests = User.objects.bulk_create(User(username=f"guest-{n}", last_login=long_ago) for n in range(200))
    Voter.objects.bulk_create(Voter(user=user, is_guest=True) for user in guests)

    def run() -> None:
        clear_sessions()
        clear_up()

    return Job(f"Clearing {count:,} sessions and 200 guests", run)


JOBS: dict[str, Callable[[float], Job]] = {
    "close": close,
    "import": import_,
    "replace": replace,
    "open": open_,
    "read": read,
    "exclude": exclude,
    "prompts": prompts,
    "outputs": outputs,
    "translations": translations,
    "newer-outputs": newer_outputs,
    "discard": discard,
    "rename": rename,
    "review": review,
    "adopt": adopt,
    "takedown": takedown,
    "account": account,
    "sweeps": sweeps,
}


def _command(*arguments: object) -> Callable[[], object]:
    return partial(call_command, *map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def _in_admin(page: str, form: Mapping[str, object]) -> Callable[[], object]:
    from django.contrib.auth.models import User

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser(secrets.token_hex(4)))

    def run() -> None:
        reply = client.post(f"/admin/battles/{page}", form)
        if reply.status_code != 302:
            raise RuntimeError(f"The admin did not accept the form at {page} ({reply.status_code}).")

    return run


def _write(name: str, rows: Iterable[dict[str, str]]) -> Path:
    path = Path(settings.ARENA_DATA_DIR, f"{name}.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _prompts_file(name: str, count: int) -> Path:
    return _write(name, ({"id": f"p{each}", "text": f"{name} {each}. {PARAGRAPH}"} for each in range(count)))


def _outputs_file(name: str, prompts: int) -> Path:
    rows = (
        {"prompt_id": f"p{prompt}", "model": f"imported-{model}", "text": f"{name} {model}. {PARAGRAPH * 4}"}
        for model in range(20)
        for prompt in range(prompts)
    )
    return _write(name, rows)


def _history(name: str, votes: int, seed: int = 1) -> Path:
    folder = Path(settings.ARENA_DATA_DIR, name)
    write_simulated_dump(folder, Shape(votes, models=100), seed)
    return folder


def _pool_for_rounds(name: str, prompts: int, models: int) -> int:
    """Returns how many outputs it has."""
    from battles.models import Prompt

    fill_pool(prompts, models, name)
    Prompt.objects.filter(prompt_set__name=name).update(rounds_only=True)
    return prompts * models


def _draft(name: str, scale: float) -> "Round":
    from rounds.files import RoundFile, save_draft

    _pool_for_rounds(name, int(1500 * scale), models=20)
    models = [f"model-{number:03}" for number in range(20)]
    return save_draft(RoundFile(name, models, overall_set=name, battles_per_model=int(10_000 * scale)))


def _judged_round(name: str, scale: float) -> "Round":
    """With five counted votes on each battle."""
    from infra.database import insert_rows
    from voting.models import Showing, Vote, Voter

    round_ = _draft(name, scale)
    _command("round", "open", name)()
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
