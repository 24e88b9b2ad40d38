"""Visitors who vote without an account. Their votes never count, and they keep to the open arena.

A guest has a user that no one can sign in as. Their session names it, and is their only key.
"""

from datetime import timedelta
from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from battles.models import Prompt
from battles.tokens import new_token
from infra.clock import is_in_the_future
from infra.database import batches
from infra.turns import ROWS_IN_A_TURN, delete_in_turns, turn
from voting.models import Showing, Vote, Voter
from voting.rounds.places import BATTLES_IN_A_TURN
from voting.rounds.readers import tell_before_agreeing
from voting.showings import ANSWERABLE, close, recheck_after_telling
from voting.voters import held

SESSION_KEY = "guest"
NOTED_EVERY = timedelta(days=1)
CLEARED_AT_ONCE = 200


def admit_guest(request: HttpRequest) -> User:
    """The caller records their consent, in the same transaction."""
    user = User.objects.create_user(f"guest-{new_token()[:16]}", last_login=timezone.now())
    Voter.objects.create(user=user, is_guest=True)
    request.session.cycle_key()
    remember_guest(request, user.username)
    return user


def guest_of(request: HttpRequest) -> User | None:
    if SESSION_KEY not in request.session:
        return None
    guests = User.objects.filter(voter__is_guest=True, is_active=True)
    user = guests.filter(username=request.session[SESSION_KEY]).first()
    seen = user.last_login if user else None
    if user and seen and (timezone.now() - seen > NOTED_EVERY or is_in_the_future(seen)):
        guests.filter(pk=user.pk).update(last_login=timezone.now())
        remember_guest(request, user.username)
    return user


def remember_guest(request: HttpRequest, name: str) -> None:
    request.session[SESSION_KEY] = name
    request.session.set_expiry(settings.ARENA_GUEST_DAYS * 24 * 60 * 60)


@transaction.atomic
def take_over(request: HttpRequest, user: User) -> None:
    """At a sign-up, the new account gets all that this browser's guest has done."""
    if visitor := _leaving(request):
        Prompt.objects.filter(author=visitor.user).update(author=user)
        Voter.objects.filter(pk=visitor.pk).update(user=user, is_guest=False)
        cast(User, visitor.user).delete()


def keep_blind(request: HttpRequest, user: User, **signal: Any) -> None:
    """Runs at every sign-in. The account must not judge what this browser's guest was told."""
    name = request.session.get(SESSION_KEY)
    guest = Voter.objects.filter(is_guest=True, user__username=name).first() if name else None
    if guest is None:
        request.session.pop(SESSION_KEY, None)
        return
    tell_before_agreeing(user)
    voter, _ = Voter.objects.get_or_create(user=user, defaults={"must_consent": True})
    told = guest.showings.filter(told=True, ad_hoc=False)
    ids = sorted(told.values_list("pk", flat=True))
    for batch in batches(ids, BATTLES_IN_A_TURN):
        with turn():
            _pass_on(Showing.objects.filter(pk__in=batch), voter)
    with turn():
        if visitor := _leaving(request):
            _pass_on(told.filter(pk__gt=max(ids, default=0)), voter)  # another tab may have gone on voting
            cast(User, visitor.user).delete()


def _leaving(request: HttpRequest) -> Voter | None:
    name = request.session.pop(SESSION_KEY, None)
    guests = Voter.objects.select_for_update(no_key=True, of=["self"]).filter(is_guest=True)
    return guests.filter(user__username=name).first() if name else None


def _pass_on(told: QuerySet[Showing], voter: Voter) -> None:
    """As showings that take no vote. The guest's votes stay apart, as they may be someone else's."""
    with held(voter):
        in_both = voter.showings.filter(battle__in=told.values("battle"))
        for showing in in_both.filter(state__in=ANSWERABLE):
            close(showing, Showing.State.WITHDRAWN)
        unshown = told.exclude(battle__in=in_both.values("battle")).values("battle_id", "prompt_id", "left")
        Showing.objects.bulk_create(
            Showing(voter=voter, state=Showing.State.WITHDRAWN, **fields) for fields in unshown
        )
        in_both.update(told=True)
        recheck_after_telling(in_both)


def clear_idle_guests() -> bool:
    """Whether there were any. A showing that was reported stays, and so does one of their own question."""
    idle_since = timezone.now() - timedelta(days=settings.ARENA_GUEST_DAYS)
    idle = list(User.objects.filter(voter__is_guest=True, last_login__lt=idle_since)[:CLEARED_AT_ONCE])
    for user in idle:
        with turn():
            voter = Voter.objects.select_for_update(no_key=True).filter(user=user, is_guest=True).first()
            if voter:  # or they signed up just now
                user.delete()
    departed = Voter.objects.filter(is_guest=True, user=None)
    spare = Showing.objects.filter(voter__in=departed, ad_hoc=False, reports=None)
    going = list(spare.values_list("pk", flat=True)[: 25 * CLEARED_AT_ONCE])
    for batch in batches(going, ROWS_IN_A_TURN):
        with turn():
            Vote.objects.filter(showing__in=batch).delete()
            Showing.objects.filter(pk__in=batch).delete()
    delete_in_turns(departed.filter(showings=None, questions=None))
    return bool(idle or going)
