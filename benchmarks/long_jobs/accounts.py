"""Jobs on users, guests and voters."""

import secrets
from datetime import timedelta
from functools import partial

from django.test import Client
from django.utils import timezone

from benchmarks.long_jobs.setting_up import Job, admin, in_admin, judged_round, pool_for_rounds


def account(scale: float) -> Job:
    from django.contrib.auth.models import User

    from battles.models import Prompt
    from voting.account.personal_data import delete_account
    from voting.models import Voter

    questions = int(1000 * scale)
    pool_for_rounds("asked", questions, models=2)
    user = User.objects.create_user("leaving")
    Voter.objects.create(user=user)
    Prompt.objects.filter(prompt_set__name="asked").update(author=user, origin=Prompt.Origin.AD_HOC)

    def run() -> None:
        delete_account(User.objects.get(username="leaving"))

    return Job(f"Deleting an account with {questions:,} questions of its own", run)


def user(scale: float) -> Job:
    from django.contrib.auth.models import User

    from battles.models import Prompt
    from voting.models import Voter

    questions = int(1000 * scale)
    pool_for_rounds("asked by one who is removed", questions, models=2)
    removed = User.objects.create_user("removed")
    Voter.objects.create(user=removed)
    asked = Prompt.objects.filter(prompt_set__name="asked by one who is removed")
    asked.update(author=removed, origin=Prompt.Origin.AD_HOC)
    run = in_admin(f"auth/user/{removed.pk}/delete/", {"post": "yes"})
    return Job(f"Deleting a user with {questions:,} questions in the admin", run)


def guest(scale: float) -> Job:
    from django.contrib.auth.models import User

    from voting.guests import SESSION_KEY
    from voting.models import Showing, Voter

    battles = judged_round("seen by a guest", scale / 5).battles.values_list("pk", "prompt")
    visitor = Voter.objects.create(user=User.objects.create_user("guest-busy"), is_guest=True)
    Showing.objects.bulk_create(
        Showing(voter=visitor, battle_id=pk, prompt_id=prompt, left="model_a", state="voted", told=True)
        for pk, prompt in battles
    )
    member = User.objects.create_user("signing in")

    def run() -> None:
        browser = Client()
        session = browser.session
        session[SESSION_KEY] = "guest-busy"
        session.save()
        browser.force_login(member)

    return Job(f"A guest with {len(battles):,} votes signs in", run)


def rulings(scale: float) -> Job:
    from voting.models import Ruling, Voter
    from voting.quality.rulings import rule

    tokens = [each.token for each in Voter.objects.bulk_create(Voter() for _ in range(int(20_000 * scale)))]
    rule(tokens, Ruling.Kind.TRUSTED, "To be replaced.", admin())
    run = partial(rule, tokens, Ruling.Kind.EXCLUDED, "A benchmark.", admin())
    return Job(f"Replacing the rulings on {len(tokens):,} voters", run)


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
