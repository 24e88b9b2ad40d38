"""Joining by an invitation link, and the work done under one."""

from datetime import timedelta
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from battles.models import Round
from battles.tokens import new_token
from battles.visibility import parts_of
from humaneval_ratings.errors import InputError
from infra.clock import SKEW, is_in_the_future
from infra.site_address import full_link
from infra.statements import compiled
from infra.value_checks import in_words
from voting.models import Invitation, Participant, Showing, Voter
from voting.voters import record_consent

INVITEE_SESSION_SECONDS = 400 * 24 * 60 * 60  # the longest that browsers keep a cookie


def is_accepting(invitation: Invitation) -> bool:
    running = invitation.round is None or invitation.round.state == Round.State.OPEN
    lasting = (
        invitation.covers_extensions
        and invitation.round is not None
        and invitation.round.opened_at is not None
    )
    return invitation.active and (running or lasting) and places_taken(invitation) < invitation.places


def places_taken(invitation: Invitation) -> int:
    return invitation.participants.exclude(abandoned(invitation)).count()


def abandoned(invitation: Invitation) -> Q:
    """Whoever comes back can still finish. A team that is invited for later rounds too keeps its places."""
    if invitation.idle_minutes is None or invitation.covers_extensions or invitation.original_id:
        return Q(pk=None)
    since = timezone.now() - timedelta(minutes=invitation.idle_minutes)
    idle = Q(last_vote_at__lt=since) | Q(last_vote_at=None, joined_at__lt=since)
    return Q(idle, code_shown_at=None, votes__lt=invitation.quota)


def why_too_late(round_: Round, covers_extensions: bool) -> str | None:
    if round_.state in (Round.State.CLOSING, Round.State.CLOSED) and not covers_extensions:
        return f"{round_} has closed. An invitation to it can only be for its later extensions."
    return None


def invite(round_: Round, **terms: object) -> Invitation:
    invitation = Invitation(name=f"Invitation of {timezone.now():%Y-%m-%d %H:%M}", round=round_, **terms)
    if why := why_too_late(round_, invitation.covers_extensions):
        raise InputError(why)
    if invitation.places < 1:
        raise InputError("places: An invitation needs at least one.")
    try:
        invitation.clean_fields(exclude=["original"])
    except ValidationError as error:
        raise InputError(in_words(error)) from None
    invitation.save()
    carry_over_from(invitation)
    return invitation


def join_path(invitation: Invitation) -> str:
    """An extension's copy is joined by the link of its original."""
    return reverse("join", args=[(invitation.original or invitation).token])


def link_of(invitation: Invitation) -> str:
    return full_link(join_path(invitation))


def carry_over(round_: Round) -> None:
    """Give an open extension the people of the earlier invitations that cover it."""
    if round_.first_round_id is None or round_.state != Round.State.OPEN:
        return
    earlier = parts_of(round_).filter(opened_at__lte=round_.opened_at).exclude(pk=round_.pk)
    for original in Invitation.objects.filter(round__in=earlier, covers_extensions=True):
        same = {
            name: getattr(original, name)
            for name in ("name", "places", "quota", "shared_code", "completion_url")
        }
        copy, _made = original.copies.get_or_create(round=round_, defaults=same | {"active": False})
        people = original.participants.filter(voter__user__isnull=False).values_list("voter", "label")
        newcomers = [Participant(invitation=copy, voter_id=voter, label=label) for voter, label in people]
        Participant.objects.bulk_create(newcomers, ignore_conflicts=True)


def carry_over_from(invitation: Invitation) -> None:
    if invitation.covers_extensions and invitation.round:
        for extension in parts_of(invitation.round).filter(state=Round.State.OPEN):
            carry_over(extension)


def round_to_vote_in(invitation: Invitation, user: User) -> Round | None:
    """Where the link leads: the newest round that it covers and in which they have work left."""
    covered = Q(invitation=invitation) | Q(invitation__original=invitation)
    theirs = Participant.objects.filter(covered, voter__user=user).select_related("invitation__round")
    places = list(theirs.order_by("-id"))
    return next(filter(_has_work_left, places), places[0]).invitation.round if places else invitation.round


def _has_work_left(participant: Participant) -> bool:
    round_ = participant.invitation.round
    return round_ is not None and round_.state == Round.State.OPEN and not participant.is_done


@transaction.atomic
def join(invitation: Invitation, user: User | None, label: str) -> User:
    """Without a user, an account with no password is made. Raises InputError, with words for the visitor."""
    invitation = Invitation.objects.select_for_update().get(pk=invitation.pk)
    if user and invitation.participants.filter(voter__user=user).exists():
        return user
    if not is_accepting(invitation):
        raise InputError(_("This invitation is full, or is not open."))
    if label and invitation.participants.filter(label=label).exists():
        raise InputError(_("Someone has joined under this name or id. If it was you, use the same browser."))
    user = user or User.objects.create_user(f"invited-{new_token()[:12]}")
    voter = record_consent(user)
    Voter.objects.filter(pk=voter.pk).update(window_waived=True)
    invitation.participants.create(voter=voter, label=label)
    carry_over_from(invitation)
    return user


def is_invitee(user: User) -> bool:
    """They came by an invitation, and have no way to sign in again."""
    can_return = user.has_usable_password() or SocialAccount.objects.filter(user=user).exists()
    return not can_return and Participant.objects.filter(voter__user=user).exists()


def keep_invitee_signed_in(request: HttpRequest, user: User, **signal: Any) -> None:
    """Runs at every sign-in. An invitee's session is their only key, and must outlast their round."""
    if is_invitee(user):
        request.session.set_expiry(INVITEE_SESSION_SECONDS)


def unfinished_round(voter: Voter, user: User) -> Round | None:
    """The round that an invitee came for. Votes in the open arena would not count toward their quota."""
    if not (voter.window_waived and is_invitee(user)):
        return None
    newest = voter.participations.select_related("invitation__round").order_by("-id").first()
    return newest.invitation.round if newest and _has_work_left(newest) else None


def is_resting(participant: Participant, user: User) -> bool:
    """A quota in the open arena does not lock out someone who has an account of their own."""
    return participant.is_done and (participant.invitation.round_id is not None or is_invitee(user))


def has_earned_code(participant: Participant) -> bool:
    """When nothing is left for them. Skipping to the end is no way to finish early."""
    round_ = participant.invitation.round
    if round_ and not participant.votes and _never_had_a_turn(participant, round_):
        return False
    theirs = Showing.objects.filter(voter=participant.voter_id, round=participant.invitation.round_id)
    skips = theirs.filter(state=Showing.State.SKIPPED, shown_at__gte=participant.joined_at)
    return participant.is_done or participant.votes >= skips.count()


def _never_had_a_turn(participant: Participant, round_: Round) -> bool:
    """They joined after the close, for later extensions, or others hold places that may yet come free."""
    if round_.closed_at:
        return participant.joined_at > round_.closed_at
    return round_.showings.filter(place=Showing.Place.HELD).exists()


def note_code_shown(participant: Participant) -> None:
    if participant.code_shown_at is None:
        participant.code_shown_at = timezone.now()
        participant.save(update_fields=["code_shown_at"])


def is_someone_else(user: User, invitation: Invitation, label: str) -> bool:
    """Whether another id than this one has joined in this browser. Its codes are not the newcomer's."""
    theirs = Participant.objects.filter(voter__user=user)
    if not is_invitee(user):  # an account of one's own may go by other names elsewhere
        theirs = theirs.filter(invitation=invitation).exclude(label="")
    labels = set(theirs.values_list("label", flat=True))
    return bool(label and labels) and label not in labels


def participation(voter: Voter, round_id: int | None) -> Participant | None:
    if not voter.window_waived:  # true of every participant, and it spares the others a query
        return None
    participant = next(iter(_newest_participation(voter.pk, round_id)), None)
    if participant and is_in_the_future(participant.joined_at):
        # Or their work from now on would not be theirs.
        participant.joined_at = timezone.now() - SKEW
        participant.save(update_fields=["joined_at"])
    return participant


@compiled
def _newest_participation(voter_id: int, round_id: int | None) -> QuerySet[Participant]:
    theirs = Participant.objects.filter(voter=voter_id, invitation__round=round_id)
    return theirs.select_related("invitation").order_by("-id")[:1]


def credit_vote(voter: Voter, showing: Showing) -> None:
    """Every vote counts toward the quota, gold or not, so that the tally gives nothing away."""
    if not showing.ad_hoc and (participant := participation(voter, showing.round_id)):
        Participant.objects.filter(pk=participant.pk).update(
            votes=F("votes") + 1, last_vote_at=timezone.now()
        )
