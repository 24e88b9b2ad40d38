"""Who may see which votes, comments, invitations, reports and gold tasks. See `battles.visibility`."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.copies import TEXT_OF_OUTPUT, Text
from battles.models import Battle, Output, Prompt, Round
from battles.pool import open_arena_prompts, playable_outputs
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
from voting.models import Assessment, Comment, GoldTask, Invitation, Report, Showing, Vote, Voter


def prompts_for_readers() -> QuerySet[Prompt]:
    return Prompt.objects.exclude(status__in=[Prompt.Status.REJECTED, Prompt.Status.TAKEN_DOWN])


def outputs_for_readers() -> QuerySet[Output]:
    """What curators keep from voters is kept from the site's readers too."""
    replaced = Q(status=Output.Status.REPLACED) & ~Q(kept_away=True)
    shown = Output.objects.filter(Q(status=Output.Status.READY) | replaced)
    return shown.filter(Exists(prompts_for_readers().filter(pk=OuterRef("prompt"))))


def texts_in_play(prompts: QuerySet[Prompt]) -> set[Text]:
    """The outputs to these prompts that a voter can still be shown: in the arena, in a round or as gold."""
    in_arena = playable_outputs().filter(prompt__in=open_arena_prompts().filter(pk__in=prompts))
    texts = {Text(*text) for text in in_arena.values_list(*TEXT_OF_OUTPUT).iterator()}
    open_rounds = list(Round.objects.filter(state=Round.State.OPEN).values_list("pk", flat=True))
    in_rounds = Battle.objects.filter(round__in=open_rounds, prompt__in=prompts)
    # From the tasks, which are few, and not from the prompts' battles, which grow with the votes.
    as_gold = GoldTask.objects.filter(Exists(prompts.filter(pk=OuterRef("battle__prompt"))), active=True)
    sides = ("prompt__fingerprint", "output_a__fingerprint", "output_b__fingerprint")
    for rows in (in_rounds.values_list(*sides), as_gold.values_list(*(f"battle__{side}" for side in sides))):
        for prompt, a, b in rows.iterator():
            texts |= {Text(prompt, a), Text(prompt, b)}
    return texts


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
    if voter.is_guest:
        return Round.objects.none()
    invited = voter.participations.filter(invitation__round=OuterRef("pk"))
    admitted = Q(voters=Round.Voters.ANYONE) | Exists(invited) | Q(pk__in=with_organiser(voter.user_id))
    return opened_rounds().filter(admitted).defer(*Round.DOCUMENTS)


def _hidden_showings(user: User) -> QuerySet[Showing]:
    return Showing.objects.filter(round__in=hidden_rounds(user))


def reports_for(user: User) -> QuerySet[Report]:
    """A report's note may name anything in its round."""
    reports = Report.objects.exclude(showing__in=_hidden_showings(user))
    return reports.exclude(output__contestant__in=hidden_models(user))


def reads_comments(user: User) -> bool:
    return user.is_staff and (user.has_perm("voting.view_comment") or user.has_perm("battles.view_round"))


def comments_for(user: User, running: Round | None = None) -> QuerySet[Comment]:
    """Those of a running round tell its authors, so they need the round that the user has agreed to read.

    A comment may quote its battle, and so goes out of sight with a takedown.
    """
    if not reads_comments(user):
        return Comment.objects.none()
    theirs = organised_by(user).filter(~Q(state=Round.State.OPEN) | Q(pk__in=[running.pk] if running else []))
    readable = Q(showing__round__in=theirs)
    if user.has_perm("voting.view_comment"):
        readable |= Q(showing__round=None) | Q(showing__round__in=finished_rounds())
    votes = Vote.objects.filter(readable, pk=OuterRef("vote"), showing__gold_task=None)
    for side in ("output_a", "output_b"):
        votes = votes.exclude(Q((f"showing__battle__{side}__status", Output.Status.TAKEN_DOWN)))
    return Comment.objects.filter(Exists(votes))  # as a join, SQLite would start from the showings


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
