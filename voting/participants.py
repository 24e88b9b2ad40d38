"""Who did how much under an invitation, for those who pay them, and a way back in for one who lost it."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import (
    BooleanField,
    Exists,
    ExpressionWrapper,
    F,
    Max,
    Min,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
)
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils.http import base36_to_int, int_to_base36

from humaneval_ratings.errors import InputError
from voting.invitations import abandoned, is_invitee
from voting.models import Invitation, Participant, Ruling, Vote, Voter
from voting.quality.rulings import rulings_in_force
from voting.visibility import assessments_for, invitations_for

COLUMNS = (
    *("invitation", "participant", "votes", "quota", "completion_code", "minutes", "first_vote", "last_vote"),
    *("finished", "shown_code", "abandoned", "qualification", "excluded", "round"),
)


def participants_for(user: User) -> QuerySet[Participant]:
    return Participant.objects.filter(invitation__in=invitations_for(user))


def may_see_weights(user: User | None) -> bool:
    return user is not None and user.has_perm("voting.view_assessment")


def with_work(participants: QuerySet[Participant], user: User | None = None) -> QuerySet[Any]:
    """Adds `time`, `first_vote`, `last_vote`, `excluded` and, for a user who may see it, `weight`."""
    votes = Vote.objects.alias(place=Coalesce("showing__round", 0)).filter(
        showing__voter=OuterRef("voter"),
        place=Coalesce(OuterRef("invitation__round"), 0),
        showing__ad_hoc=False,
        cast_at__gte=OuterRef("joined_at"),
    )

    def total(of: Sum | Min | Max) -> Subquery:
        return Subquery(votes.values("showing__voter").annotate(total=of).values("total"))

    ruling = rulings_in_force().filter(token=OuterRef("voter__token"))
    assessed = "voter__assessment__"
    holds = Q((f"{assessed}private_round", None)) | Q((f"{assessed}private_round", F("invitation__round")))
    weightless = Q(~Exists(ruling), holds, (f"{assessed}weight", 0))
    excluded = Exists(ruling.filter(kind=Ruling.Kind.EXCLUDED)) | weightless
    found = participants.select_related("invitation__round", "voter").annotate(
        time=total(Sum("time_to_vote")),
        first_vote=total(Min("cast_at")),
        last_vote=total(Max("cast_at")),
        excluded=ExpressionWrapper(excluded, BooleanField()),
    )
    if user and may_see_weights(user):
        weight = assessments_for(user).filter(voter=OuterRef("voter")).values("weight")
        return found.annotate(weight=Subquery(weight))
    return found


def has_finished(participant: Participant) -> bool:
    """By their quota, or because nothing was left for them after some votes."""
    return participant.is_done or (participant.code_shown_at is not None and participant.votes > 0)


def has_abandoned(participant: Participant) -> bool:
    return (
        not has_finished(participant)
        and Participant.objects.filter(abandoned(participant.invitation), pk=participant.pk).exists()
    )


def minutes_worked(participant: Any) -> str:
    """For one from `with_work`."""
    return f"{participant.time.total_seconds() / 60 if participant.time else 0:.1f}"


def qualification_of(participant: Participant) -> str:
    voter = participant.voter
    if voter.qualification != Voter.Qualification.PENDING:
        return voter.qualification
    return "unfinished" if voter.qualifying_answers else "not taken"


def work_done(invitations: list[Invitation], user: User | None = None) -> Iterator[Sequence[object]]:
    return work_of(Participant.objects.filter(invitation__in=invitations), user)


def work_of(participants: QuerySet[Participant], user: User | None) -> Iterator[Sequence[object]]:
    """A header, and a row for each."""
    weights = may_see_weights(user)
    yield (*COLUMNS, *(["mean_weight"] if weights else []))
    for each in with_work(participants, user).order_by("id"):
        invitation = each.invitation
        name = f"{invitation.name} ({invitation.round})" if invitation.original_id else invitation.name
        moments = [
            moment.isoformat(timespec="seconds") if moment else ""
            for moment in (each.first_vote, each.last_vote)
        ]
        yield (
            *(name, str(each), each.votes, invitation.quota, each.completion_code),
            *(minutes_worked(each), *moments),
            *map(_yes_or_no, (has_finished(each), each.code_shown_at, has_abandoned(each))),
            *(qualification_of(each), _yes_or_no(each.excluded), str(invitation.round or "")),
            *(["" if each.weight is None else f"{each.weight:.2f}"] if weights else []),
        )


def _yes_or_no(value: object) -> str:
    return "yes" if value else "no"


class _WayBack(PasswordResetTokenGenerator):
    """Good for three days, and until the next sign-in."""

    key_salt = "a participant's way back in"


def way_back_in(participant: Participant, by: User) -> str:
    """A path that signs its visitor in as the participant, once."""
    user = participant.voter.user
    if user is None or user.is_staff or not is_invitee(user):
        raise InputError(f"{participant} has an account of their own to sign in to, or has deleted it.")
    if participant.voter.participations.exclude(invitation__in=invitations_for(by)).exists():
        raise InputError(f"{participant} has joined by other people's invitations too. Ask an admin.")
    return reverse("rejoin", args=[f"{int_to_base36(participant.pk)}-{_WayBack().make_token(user)}"])


def returning(key: str) -> Participant | None:
    number, _, token = key.partition("-")
    try:
        pk = base36_to_int(number[:10])
    except ValueError:
        return None
    participant = Participant.objects.filter(
        pk=pk, voter__user__is_active=True, voter__user__is_staff=False
    ).first()
    return participant if participant and _WayBack().check_token(participant.voter.user, token) else None
