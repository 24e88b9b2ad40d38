"""How far a round has come."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min, QuerySet
from django.utils import timezone

from battles.models import Round
from battles.pool import in_play
from humaneval_ratings.compare.words import interval_in_words
from rounds.protocol import ContestVerdict, Progress
from rounds.stuck import waiting_for_voters
from voting.models import Showing, Vote, Winner
from voting.qualification import trouble_qualifying

FORECAST_WINDOW = timedelta(days=1)
LONGEST_FORECAST = timedelta(days=3650)


@dataclass(frozen=True)
class RoundProgress:
    battles: int
    complete: int
    votes_wanted: int
    votes_counted: int
    by_model: list[Progress]
    agreement: float | None  # the share of pairs of votes on one battle that made the same choice
    ends_at: datetime | None  # if votes keep coming as in the last day


def counted_votes(round_: Round) -> QuerySet[Vote]:
    return Vote.objects.filter(showing__round=round_, showing__place=Showing.Place.COUNTED)


def round_progress(round_: Round) -> RoundProgress:
    choices = _choices_by_battle(round_)
    complete = {battle for battle, tally in choices.items() if tally.total() >= round_.votes_per_battle}
    battles = round_.battles.count()
    wanted = battles * round_.votes_per_battle
    counted = sum(tally.total() for tally in choices.values())
    return RoundProgress(
        battles=battles,
        complete=len(complete),
        votes_wanted=wanted,
        votes_counted=counted,
        by_model=_progress_by_model(round_, complete),
        agreement=_agreement(choices.values()),
        ends_at=None if round_.stops_early else _expected_end(round_, wanted - counted),
    )


def _choices_by_battle(round_: Round) -> dict[int, Counter[str]]:
    """A tie and "both are bad" are one choice."""
    choices: dict[int, Counter[str]] = defaultdict(Counter)
    for battle, winner in counted_votes(round_).values_list("showing__battle", "winner").iterator(5000):
        choice = Winner.TIE if winner == Winner.BOTH_BAD else winner
        choices[battle][choice] += 1
    return choices


def _progress_by_model(round_: Round, complete: set[int]) -> list[Progress]:
    lines: dict[tuple[str, str | None], Progress] = {}
    battles = round_.battles.values_list(
        "id", "dimension__name", "output_a__contestant__name", "output_b__contestant__name"
    )
    for battle, dimension, *models in battles:
        for model in models:
            line = lines.setdefault((model, dimension), Progress(model, dimension, battles=0, complete=0))
            line.battles += 1
            if battle in complete:
                line.complete += 1
    return sorted(lines.values(), key=lambda line: (line.model, line.dimension or ""))


def _agreement(tallies: Iterable[Counter[str]]) -> float | None:
    pairs = agreeing = 0
    for tally in tallies:
        pairs += math.comb(tally.total(), 2)
        agreeing += sum(math.comb(votes, 2) for votes in tally.values())
    return agreeing / pairs if pairs else None


def hindrances(round_: Round) -> list[str]:
    """What keeps an open round from finishing, for its organisers."""
    if round_.state != Round.State.OPEN:
        return []
    found = []
    if trouble := trouble_qualifying(round_):
        found.append(trouble)
    if blocked := round_.battles.filter(~in_play(in_round=True), free_places__gt=0, not_needed=False).count():
        found.append(
            f"Battles that can get no more votes, as a prompt or an output is out of play: {blocked:,}."
        )
    if round_.closes_when_done and (waiting := waiting_for_voters(round_)):
        found.append(
            f"Battles that wait for another voter, after a skip or a weight of 0: {waiting:,}. Invite one."
        )
    return found


def verdict_in_words(found: ContestVerdict) -> str:
    passed = f"; battles passed over: {len(found.passed_over):,}" if found.passed_over else ""
    figures = f"a win rate of {interval_in_words(found.win_rate)} after {found.votes:,} votes{passed}"
    where = found.dimension or "overall preference"
    return (
        f"{found.model}, {where}: {found.verdict}, with {figures if found.votes else 'no finished battle'}."
    )


def _expected_end(round_: Round, votes_left: int) -> datetime | None:
    now = timezone.now()
    recent = counted_votes(round_).filter(cast_at__range=(now - FORECAST_WINDOW, now))
    since = recent.aggregate(first=Min("cast_at"))["first"]
    if since is None or round_.state != Round.State.OPEN:
        return None
    seconds = (now - since).total_seconds() * votes_left / recent.count()
    return now + timedelta(seconds=min(seconds, LONGEST_FORECAST.total_seconds()))
