"""More jobs for `benchmarks.voter_waits`, on simulated data."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from django.test import Client
from django.utils import timezone

from benchmarks.long_jobs import Job, _command, _judged_round, _pool_for_rounds, _write
from benchmarks.scratch_arena import PARAGRAPH, fill_pool

if TYPE_CHECKING:
    from django.contrib.auth.models import User


def user(scale: float) -> Job:
    from django.contrib.auth.models import User

    from battles.models import Prompt
    from voting.models import Voter

    questions = int(1000 * scale)
    _pool_for_rounds("asked by one who is removed", questions, models=2)
    removed = User.objects.create_user("removed")
    Voter.objects.create(user=removed)
    asked = Prompt.objects.filter(prompt_set__name="asked by one who is removed")
    asked.update(author=removed, origin=Prompt.Origin.AD_HOC)
    run = _posting(_admin(), f"/admin/auth/user/{removed.pk}/delete/", post="yes")
    return Job(f"Deleting a user with {questions:,} questions in the admin", run)


def agree(scale: float) -> Job:
    from django.contrib.auth.models import User

    round_ = _judged_round("read before agreeing", scale)
    reader = User.objects.create_user("reader")
    round_.readers.add(reader)
    label = f"An organiser agrees to vote after reading {round_.battles.count():,} battles"
    return Job(label, _posting(reader, "/vote/consent/", consent="on"))


def guest(scale: float) -> Job:
    from django.contrib.auth.models import User

    from voting.guests import SESSION_KEY
    from voting.models import Showing, Voter

    battles = _judged_round("seen by a guest", scale / 5).battles.values_list("pk", "prompt")
    visitor = Voter.objects.create(user=User.objects.create_user("guest-busy"), is_guest=True)
    Showing.objects.bulk_create(
        Showing(voter=visitor, battle_id=pk, prompt_id=prompt, left="model_a", state="voted", told=True)
        for pk, prompt in battles
    )
    member = User.objects.create_user("signing in")
    browser = Client()

    def run() -> None:
        session = browser.session
        session[SESSION_KEY] = "guest-busy"
        session.save()
        browser.force_login(member)

    return Job(f"A guest with {len(battles):,} votes signs in", run)


def rulings(scale: float) -> Job:
    from voting.models import Ruling, Voter
    from voting.quality.rulings import rule

    tokens = [each.token for each in Voter.objects.bulk_create(Voter() for _ in range(int(20_000 * scale)))]
    rule(tokens, Ruling.Kind.TRUSTED, "To be replaced.", _admin())
    run = partial(rule, tokens, Ruling.Kind.EXCLUDED, "A benchmark.", _admin())
    return Job(f"Replacing the rulings on {len(tokens):,} voters", run)


def gold(scale: float) -> Job:
    count = int(1500 * scale)
    return Job(f"Importing {count:,} gold tasks", _gold_import("gold", count))


def stand_ins(scale: float) -> Job:
    from battles.models import Contestant
    from voting.gold.making import replace_retired_authors
    from voting.models import GoldTask

    count = int(1500 * scale)
    retiring = Contestant.objects.create(name="retiring")
    _gold_import("outdated gold", count, model_a=retiring.name)()
    Contestant.objects.filter(pk=retiring.pk).update(retired_at=timezone.now())
    run = partial(replace_retired_authors, GoldTask.objects.all())
    return Job(f"Finding stand-ins for {count:,} gold tasks", run)


def unanimous(scale: float) -> Job:
    from battles.models import Round
    from voting.gold.making import copy_unanimous_battles
    from voting.models import Vote

    round_ = _judged_round("unanimous", scale)
    Vote.objects.filter(showing__round=round_).update(winner="model_a")
    Round.objects.filter(pk=round_.pk).update(state=Round.State.CLOSED, closed_at=timezone.now())
    return Job(f"Copying {round_.battles.count():,} unanimous battles", copy_unanimous_battles)


JOBS: dict[str, Callable[[float], Job]] = {
    "user": user,
    "agree": agree,
    "guest": guest,
    "rulings": rulings,
    "gold": gold,
    "stand-ins": stand_ins,
    "unanimous": unanimous,
}


def _admin() -> "User":
    from django.contrib.auth.models import User

    return User.objects.get_or_create(username="benchmark admin", is_staff=True, is_superuser=True)[0]


def _posting(sender: "User", address: str, **form: str) -> Callable[[], None]:
    browser = Client(headers={"host": "localhost"})
    browser.force_login(sender)

    def run() -> None:
        assert browser.post(address, form).status_code == 302

    return run


def _gold_import(name: str, count: int, **columns: str) -> Callable[[], object]:
    """The stand-ins are sought among 30,000 outputs."""
    fill_pool(prompts=1500, models=20, set_name=f"beside {name}")
    rows = (
        {
            "prompt": f"{name} {number}. {PARAGRAPH}",
            "output_a": f"Right. {PARAGRAPH * 4}",
            "output_b": f"Wrong. {PARAGRAPH * 4}",
            "answer": "a",
            **columns,
        }
        for number in range(count)
    )
    return _command("import_gold", _write(name, rows))
