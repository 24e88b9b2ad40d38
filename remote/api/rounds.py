"""Rounds and their steps. A step that has been taken already only says what stands."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Literal, cast

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from msgspec import Meta, Struct, json
from rest_framework.exceptions import PermissionDenied

from battles.models import Output, Round
from battles.models.staged import up_to_date
from battles.pool import in_play
from battles.tasks import wake
from battles.visibility import organised_by
from humaneval_ratings.errors import InputError
from ratings.api.endpoint import Page
from ratings.round_verdicts import RoundVerdict, round_verdicts
from ratings.tasks import publish_nightly
from remote.api.routes import Changed, Paged, Route, StaffCall, digest, found, needs
from remote.api.uploading import Job, describe_job, errands_of
from remote.models import Errand
from remote.names import Name
from remote.tasks import run_errands
from rounds.advice import describe, needed_for, read_difference, warnings
from rounds.closing import release, stop_voting
from rounds.files import RoundFile, read_round_file, save_draft
from rounds.opening import hold_drafts, open_round
from rounds.plan import plan_round
from rounds.progress import hindrances, round_progress
from rounds.protocol import Progress
from rounds.stuck import unfinished_battles
from voting.invitations import invite, places_taken
from voting.models import Invitation
from voting.visibility import invitations_for

State = Literal["draft", "open", "closing", "closed"]
VIEW, CHANGE = "battles.view_round", "battles.change_round"


class RoundRow(Struct):
    """`url` is its page in the admin. It is `closing` from the last vote until a worker has weighed them."""

    id: str
    name: str
    state: State
    public: bool
    closes_when_done: bool
    extends: str | None
    models: list[str]
    url: str


class RoundQuery(Paged):
    name: Name | None = None


class RoundText(Struct, forbid_unknown_fields=True):
    toml: str


def _round(call: StaffCall, token: str) -> Round:
    return found(organised_by(call.user).filter(token=token), "round")


def _opened(call: StaffCall, token: str) -> Round:
    if (round_ := _round(call, token)).opened_at is None:
        raise InputError(f"{round_} is still a draft. Open it first.")
    return round_


def _describe(call: StaffCall, round_: Round) -> RoundRow:
    return RoundRow(
        id=round_.token,
        name=round_.name,
        state=cast(State, round_.state),
        public=round_.is_public,
        closes_when_done=round_.closes_when_done,
        extends=round_.extends.name if round_.extends else None,
        models=sorted(model.name for model in round_.contestants.all()),
        url=call.url("admin:run_round", str(round_.pk)),
    )


def _create(call: StaffCall, given: RoundFile) -> RoundRow:
    """A script that starts over finds the round that it opened."""
    key, fingerprint = f"round {given.name}", digest(json.encode(given))
    with transaction.atomic():
        hold_drafts()
        opened = _opened_before(call, key, fingerprint)
        if opened is None:
            round_ = call.note(key, save_draft(given, call.user), fingerprint)
            call.log(round_, "Saved as a draft.")
            return _describe(call, round_)
    _refuse_if_outdated(opened)  # outside the transaction, as it reads every battle
    return _describe(call, opened)


def _opened_before(call: StaffCall, key: str, fingerprint: str) -> Round | None:
    receipt = call.receipt(key)
    if receipt is None or receipt.request != fingerprint:
        return None
    return organised_by(call.user).filter(pk=receipt.made, opened_at__isnull=False).first()


def _refuse_if_outdated(round_: Round) -> None:
    standing = up_to_date(Output.objects.exclude(status=Output.Status.REPLACED))
    both_stand = [Exists(standing.filter(pk=OuterRef(side))) for side in ("output_a", "output_b")]
    if round_.battles.exclude(*both_stand).exists():
        raise InputError(
            f"{round_} opened with outputs that have been replaced since, so it says nothing of the new "
            "ones. Upload those under a new model's name, for a new round."
        )


def _hindrances(round_: Round, wanted: int) -> list[str]:
    found = hindrances(round_)
    if round_.state == Round.State.CLOSING:
        found.append("It waits for the arena's worker to weigh the votes.")
    allowed = sum(each.places * each.quota for each in round_.invitations.all())
    by_invitation = round_.state == Round.State.OPEN and round_.voters == Round.Voters.INVITED
    if by_invitation and not round_.stops_early and allowed < wanted:
        found.append(f"Its invitations allow {allowed:,} votes, which is too few to finish it.")
    return found


class Rounds(Route):
    @needs(VIEW)
    def on_get(self, call: StaffCall, query: RoundQuery) -> Page[RoundRow]:
        """The rounds that you organise, the newest first."""
        rounds = organised_by(call.user).select_related("extends").prefetch_related("contestants")
        if query.name:
            rounds = rounds.filter(name=query.name)
        return call.page(
            rounds.defer(*Round.DOCUMENTS).order_by("-id"),
            lambda each: _describe(call, each),
        )

    @needs("battles.add_round")
    def on_post(self, call: StaffCall, body: RoundFile) -> RoundRow:
        """Make a draft, or rewrite your draft of that name. The keys are those of a round's file."""
        return _create(call, body)


class RoundFromFile(Route):
    @needs("battles.add_round")
    def on_post(self, call: StaffCall, body: RoundText) -> RoundRow:
        """Make a draft from the text of a round's file."""
        return _create(call, read_round_file(body.toml.encode()))


class RoundDetail(Route):
    @needs(VIEW)
    def on_get(self, call: StaffCall, id: str) -> RoundRow:
        """One of your rounds."""
        return _describe(call, _round(call, id))

    @needs("battles.delete_round")
    def on_delete(self, call: StaffCall, id: str) -> Changed:
        """Delete a draft."""
        with transaction.atomic():
            hold_drafts()
            round_ = organised_by(call.user).filter(token=id).first()
            if round_ is None:
                return Changed(0)
            if round_.opened_at or round_.invitations.filter(participants__isnull=False).exists():
                raise InputError(f"{round_} has opened, or people have joined it, so it stays on the record.")
            if round_.battles.exists():
                raise InputError(f"{round_} is being opened.")
            round_.delete()
        return Changed(1)


class PlanQuery(Struct):
    difference: (
        Annotated[Name, Meta(description="A win rate, as in 55%. It adds the votes needed to find it.")]
        | None
    ) = None


class RoundPlan(Struct):
    """It can open if there are no `blockers`."""

    battles: int
    votes: int
    figures: dict[str, str]
    remarks: list[str]
    warnings: list[str]
    blockers: list[str]


class Plan(Route):
    @needs(VIEW)
    def on_get(self, call: StaffCall, id: str, query: PlanQuery) -> RoundPlan:
        """What a draft would take, and what blocks it."""
        plan = plan_round(_round(call, id))
        remarks = list(plan.remarks)
        if query.difference:
            remarks.append(needed_for(plan, read_difference(query.difference)))
        votes = plan.votes
        return RoundPlan(plan.battles, votes, dict(describe(plan)), remarks, warnings(plan), plan.blockers)


def _step(
    call: StaffCall, token: str, name: str, take: Callable[[Round], None], taken: Callable[[Round], bool]
) -> RoundRow:
    round_ = _round(call, token)
    try:
        if not taken(round_):
            take(round_)
            call.log(round_, f"Took the step: {name}.")
    except InputError:
        if not taken(_round(call, token)):  # or the same request got there first
            raise
    wake(publish_nightly)
    return _describe(call, _round(call, token))


class Open(Route):
    @needs(CHANGE)
    def on_post(self, call: StaffCall, id: str) -> RoundRow:
        """Freeze a draft and start the voting."""
        return _step(
            call, id, "open", lambda draft: open_round(plan_round(draft)), lambda each: bool(each.opened_at)
        )


class Close(Route):
    @needs(CHANGE)
    def on_post(self, call: StaffCall, id: str) -> RoundRow:
        """End the voting. A worker then freezes the weights and, unless the round is private, publishes."""
        ended = (Round.State.CLOSING, Round.State.CLOSED)
        return _step(call, id, "close", stop_voting, lambda each: each.state in ended)


class Release(Route):
    @needs(CHANGE)
    def on_post(self, call: StaffCall, id: str) -> RoundRow:
        """Make a private round public, and its unreleased models with it."""
        return _step(call, id, "release", release, lambda each: bool(each.released_at))


class RoundProgress(Struct):
    """It is `finished` once it has closed or, if someone has to close it, once no battle can get a vote."""

    state: State
    finished: bool
    battles: int
    complete: int
    votes_wanted: int
    votes_counted: int
    agreement: float | None
    ends_at: datetime | None
    by_model: list[Progress]
    hindrances: list[str]


class ProgressOfRound(Route):
    @needs(VIEW)
    def on_get(self, call: StaffCall, id: str) -> RoundProgress:
        """How far the voting has come."""
        round_ = _opened(call, id)
        progress = round_progress(round_)
        waits_for_a_hand = round_.state == Round.State.OPEN and not round_.closes_when_done
        can_get_votes = unfinished_battles(round_).filter(in_play(in_round=True))
        return RoundProgress(
            state=cast(State, round_.state),
            finished=round_.state == Round.State.CLOSED or (waits_for_a_hand and not can_get_votes.exists()),
            hindrances=_hindrances(round_, progress.votes_wanted),
            **vars(progress),
        )


class Verdicts(Struct):
    verdicts: list[RoundVerdict]


class VerdictsOfRound(Route):
    @needs(VIEW)
    def on_get(self, call: StaffCall, id: str) -> Verdicts:
        """Each of its new models against each opponent, in each dimension."""
        return Verdicts(round_verdicts(_opened(call, id)))


class Dump(Route):
    @needs(VIEW)
    def on_get(self, call: StaffCall, id: str) -> Job:
        """Have its results packed as a dump. Whoever reads a running round can judge no more of it."""
        round_ = _opened(call, id)
        if call.read_only and round_.state != Round.State.CLOSED:
            raise PermissionDenied("A read-only token can download a round once it has closed.")

        def make() -> Errand:
            alike = errands_of(call).filter(round=round_, state=Errand.State.WAITING)
            wake(run_errands)
            call.log(round_, "Exported its results.")
            return alike.first() or Errand.objects.create(user=call.user, kind=Errand.Kind.DUMP, round=round_)

        return describe_job(call.once(errands_of(call), make))


class NewInvitation(Struct, forbid_unknown_fields=True):
    """`extensions` also invites its people to the round's later extensions."""

    places: Annotated[int, Meta(ge=1, le=10**6)] = 50
    quota: Annotated[int, Meta(ge=1, le=10**6)] = 100
    extensions: bool = False
    completion_code: Name | None = None
    completion_url: Annotated[str, Meta(max_length=500)] | None = None


class InvitationRow(Struct):
    url: str
    places: int
    joined: int
    quota: int
    active: bool
    extensions: bool


def _invitations(call: StaffCall, round_: Round) -> QuerySet[Invitation]:
    return invitations_for(call.user).filter(round=round_).select_related("original")


def _describe_invitation(call: StaffCall, invitation: Invitation) -> InvitationRow:
    url = call.url("join", (invitation.original or invitation).token)
    joined = places_taken(invitation)
    return InvitationRow(
        url, invitation.places, joined, invitation.quota, invitation.active, invitation.covers_extensions
    )


class Invitations(Route):
    @needs("voting.view_invitation")
    def on_get(self, call: StaffCall, id: str, query: Paged) -> Page[InvitationRow]:
        """Its invitations, with their links. A link lets one vote, so a read-only token gets none."""
        if call.read_only:
            raise PermissionDenied("That token is read-only, and an invitation's link would let it vote.")
        return call.page(
            _invitations(call, _round(call, id)).order_by("id"), lambda each: _describe_invitation(call, each)
        )

    @needs("voting.add_invitation")
    def on_post(self, call: StaffCall, id: str, body: NewInvitation) -> InvitationRow:
        """Make a link that lets people vote in it."""
        round_ = _round(call, id)
        terms = {
            "places": body.places,
            "quota": body.quota,
            "shared_code": body.completion_code or "",
            "completion_url": body.completion_url or "",
        }
        made = call.once(
            _invitations(call, round_), lambda: invite(round_, covers_extensions=body.extensions, **terms)
        )
        return _describe_invitation(call, made)
