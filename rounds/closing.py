"""Settling which of a round's votes count, closing it, and releasing a private one."""

from collections.abc import Container
from datetime import date

from django.db import transaction
from django.utils import timezone

from battles.models import Round
from battles.pool import record_entry
from battles.visibility import public_rounds
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import encode_document
from humaneval_ratings.records import FORMAT
from rounds import protocol
from rounds.contests import WeightOf, contests_of
from rounds.extending import secret_told_by
from rounds.progress import counted_votes, round_progress
from voting.models import FrozenWeight, Showing
from voting.quality.rulings import excluded_voters
from voting.rounds.places import Place, free_held_places, hold_round, return_if_free, vacate, vacate_places_of
from voting.showings import tell_authors


def settle_places(round_: Round, weight_of: WeightOf, may_return: Container[str] | None = None) -> None:
    """A vote of weight 0 reopens its place. Until another takes that, it can return with its weight.

    While voting goes on, `may_return` names the votes that were already without a place when they were
    weighed. The weights say nothing of later ones.
    """
    placed = round_.showings.filter(place__in=[Place.COUNTED, Place.VACATED]).order_by("id")
    rows = placed.values_list("id", "battle", "place", "vote__token")
    leaving = []
    returning = []
    for pk, battle_id, place, vote in rows.iterator(5000):
        has_weight = weight_of(vote) > 0
        if place == Place.COUNTED and not has_weight:
            leaving.append(Showing(pk=pk, battle_id=battle_id))
        if place == Place.VACATED and has_weight and (may_return is None or vote in may_return):
            returning.append(Showing(pk=pk, battle_id=battle_id))
    for showing in leaving:
        vacate(showing)
    for showing in returning:
        return_if_free(showing)


def settle_open_rounds(weight_of: WeightOf, may_return: Container[str] = ()) -> None:
    """After a weighing of the public votes. Those whom it excludes also lose the places taken meanwhile."""
    for round_ in public_rounds().filter(state=Round.State.OPEN):
        settle_places(round_, weight_of, may_return)
    vacate_places_of(excluded_voters())


@transaction.atomic
def stop_voting(round_: Round) -> None:
    """It waits for the votes that are being stored, so a weighing that starts afterwards sees them all."""
    if hold_round(round_.pk, alone=True).state not in (Round.State.OPEN, Round.State.CLOSING):
        raise InputError(f"{round_} is not open.")
    Round.objects.filter(pk=round_.pk, state=Round.State.OPEN).update(state=Round.State.CLOSING)


def finish_closing(round_: Round, weight_of: WeightOf) -> None:
    """Freeze the weights and record the shortfall. If this is cut short, it can run again."""
    closing = Round.objects.filter(pk=round_.pk, state=Round.State.CLOSING)
    if not closing.exists():
        return
    free_held_places(round_)
    settle_places(round_, weight_of)
    if round_.stops_early:  # a place that a weight of 0 reopened can no longer be filled
        vacated = round_.showings.filter(place=Place.VACATED).values("battle")
        round_.battles.filter(pk__in=vacated, free_places__gt=0).update(passed_over=True)
    with transaction.atomic():
        now = timezone.now()
        if not closing.update(state=Round.State.CLOSED, closed_at=now):
            return
        round_.refresh_from_db()
        _freeze_weights(round_, weight_of)
        record = _closing_record(round_, now.date(), weight_of)
        Round.objects.filter(pk=round_.pk).update(closing_bytes=encode_document(record))
    tell_authors(round_)


def _freeze_weights(round_: Round, weight_of: WeightOf) -> None:
    votes = counted_votes(round_).values_list("id", "token")
    frozen = (FrozenWeight(vote_id=pk, weight=weight_of(token)) for pk, token in votes)
    FrozenWeight.objects.bulk_create(frozen, batch_size=5000)


def _closing_record(round_: Round, closed: date, weight_of: WeightOf) -> protocol.Closing:
    progress = round_progress(round_)
    verdicts = [contest.result for contest in contests_of(round_, weight_of)]
    shortfall = [line for line in progress.by_model if line.complete < line.battles]
    if verdicts:  # a contest that is decided needed no more
        undecided = {(each.model, each.dimension) for each in verdicts if each.verdict == "unclear"}
        shortfall = [line for line in shortfall if (line.model, line.dimension) in undecided]
    return protocol.Closing(
        format=FORMAT,
        round=round_.name,
        closed=closed,
        protocol_sha256=protocol.protocol_digest(round_),
        battles=progress.battles,
        complete=progress.complete,
        votes_wanted=progress.votes_wanted,
        votes_counted=progress.votes_counted,
        shortfall=shortfall,
        verdicts=verdicts,
    )


def release(round_: Round) -> None:
    """Make a private round public, and its models with it."""
    waiting = Round.objects.filter(pk=round_.pk, private=True, opened_at__isnull=False, released_at=None)
    with transaction.atomic():
        if waiting.exists() and (secret := secret_told_by(round_)):
            raise InputError(f"{round_} cannot be released yet, as {secret}. Release that first.")
        if not waiting.update(released_at=timezone.now()):
            raise InputError(f"{round_} is not a private round that has opened and awaits release.")
        round_.refresh_from_db()
        round_.contestants.update(unreleased=False)
        record_entry(list(round_.contestants.values_list("id", flat=True)))
    tell_authors(round_)
