"""Who may see which votes, invitations, reports and gold tasks. It builds on `battles.visibility`."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.models import Round
from battles.visibility import (
    finished_rounds,
    hidden_dimensions,
    hidden_models,
    hidden_rounds,
    opened_rounds,
    organised_by,
    public_rounds,
    unreleased_rounds,
    with_organiser,
)
from voting.models import Assessment, GoldTask, Invitation, Report, Showing, Vote, Voter


def publishable_votes() -> Q:
    """A round's votes stay sealed until it has closed and is public."""
    return Q(showing__round=None) | Q(showing__round__in=finished_rounds())


def evidence_for(round_: Round | None, via: str = "") -> Q:
    """The showings that weigh a round's votes, or the public ones. Private ones weigh only their own."""
    others = unreleased_rounds().exclude(pk__in=[round_.pk] if round_ else [])
    return Q((f"{via}round", None)) | ~Q((f"{via}round__in", list(others.values_list("pk", flat=True))))


def voters_only_in_private() -> QuerySet[Voter]:
    theirs = Showing.objects.filter(voter=OuterRef("pk"), state=Showing.State.VOTED, ad_hoc=False)
    in_public = theirs.filter(Q(round=None) | Q(round__in=public_rounds()))
    in_private = Showing.objects.filter(round__in=unreleased_rounds()).values("voter")
    return Voter.objects.filter(~Exists(in_public), pk__in=in_private)


def rounds_for(voter: Voter) -> QuerySet[Round]:
    """Those that they may vote in, or could while they were open."""
    invited = voter.participations.filter(invitation__round=OuterRef("pk"))
    admitted = Q(voters=Round.Voters.ANYONE) | Exists(invited) | Q(pk__in=with_organiser(voter.user_id))
    return opened_rounds().filter(admitted).defer("protocol_bytes", "closing_bytes")


def _hidden_showings(user: User) -> QuerySet[Showing]:
    return Showing.objects.filter(round__in=hidden_rounds(user))


def votes_for(user: User) -> QuerySet[Vote]:
    """For counts on staff pages."""
    return Vote.objects.exclude(showing__in=_hidden_showings(user))


def reports_for(user: User) -> QuerySet[Report]:
    """A report's note may name anything in its round."""
    reports = Report.objects.exclude(showing__in=_hidden_showings(user))
    return reports.exclude(output__contestant__in=hidden_models(user))


def assessments_for(user: User) -> QuerySet[Assessment]:
    """The evidence against a voter names the models that they favoured, in any round."""
    return Assessment.objects.exclude(voter__in=_hidden_showings(user).values("voter"))


def gold_tasks_for(user: User) -> QuerySet[GoldTask]:
    return GoldTask.objects.exclude(battle__dimension__in=hidden_dimensions(user))


def may_invite_to_open_arena(user: User) -> bool:
    """It lets people past the provisional window, as changing a voter does."""
    return user.has_perm("voting.change_voter")


def invitations_for(user: User) -> QuerySet[Invitation]:
    """Whoever sees an invitation sees its link, and its participants' ids and codes."""
    theirs = Q(round__in=organised_by(user))
    if may_invite_to_open_arena(user):
        theirs |= Q(round=None)
    return Invitation.objects.filter(theirs)
