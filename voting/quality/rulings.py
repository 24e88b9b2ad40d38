"""Staff rulings, and whether a voter is left out. Nothing here may show in what a voter sees."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone

from battles.models import Round
from infra.database import batches
from infra.new_rows import NewRows
from infra.turns import turn
from voting.models import Ruling, Voter
from voting.rounds.places import vacate_places_of


def rulings_in_force() -> QuerySet[Ruling]:
    return Ruling.objects.filter(lifted_at=None)


def is_excluded(voter: Voter, round_: Round | None = None) -> bool:
    return excluded_voters(round_).filter(pk=voter.pk).exists()


def excluded_voters(round_: Round | None = None) -> QuerySet[Voter]:
    """By a ruling or, without one, because every vote weighed 0 at the last assessment.

    One that rests on a private round holds only there.
    """
    holds = Q(assessment__private_round=None) | Q(assessment__private_round__in=[round_.pk] if round_ else [])
    ruled_out = Q(token__in=rulings_in_force().filter(kind=Ruling.Kind.EXCLUDED).values("token"))
    unruled = ~Q(token__in=rulings_in_force().values("token"))
    return Voter.objects.filter(ruled_out | Q(unruled, holds, assessment__weight=0))


def rule(tokens: Iterable[str], kind: Ruling.Kind | None, reason: str, by: User) -> None:
    """Replace each voter's ruling. With no `kind`, the pipeline decides again."""
    now = timezone.now()
    voters = sorted(set(tokens))
    terms = {"kind": kind, "reason": reason, "made_at": now, "made_by": by}
    new = [Ruling(token=token, **terms) for token in voters] if kind else []
    with turn():
        for batch in batches(voters):
            rulings_in_force().filter(token__in=batch).update(
                lifted_at=now, lifted_by=by, lifted_because=reason
            )
        NewRows(Ruling).insert(new)
    vacate_places_of(excluded_voters())
