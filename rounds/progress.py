"""How far a round has come."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min, QuerySet
from django.utils import timezone

from battles.models import Round
from rounds.protocol import Progress
from voting.models import Showing, Vote, Winner
from voting.qualification import trouble_qualifying
from voting.rounds.choosing import still_in_play

PACE_WINDOW = timedelta(days=1)


@dataclass(frozen=True)
class RoundProgress:
    battles: int
    complete: int
    votes_wanted: int
    votes_counted: int
    by_model: list[Progress]
    agreement: float | None  # the share of pairs of votes on one battle that made the same choice
    ends_at: datetime | None  # at the last day's pace


def counted_votes(round_: Round) -> QuerySet[Vote]:
    return Vote.objects.filter(showing__round=round_, showing__place=Showing.Place.COUNTED)


def round_progress(round_: Round) -> RoundProgress:
    choices: dict[int, Counter[str]] = defaultdict(Counter)
    for battle, winner in counted_votes(round_).values_list("showing__battle", "winner").iterator(5000):
        choices[battle][Winner.TIE if winner == Winner.BOTH_BAD else winner] += 1
    lines: dict[tuple[str, str | None], Progress] = {}
    battles = round_.battles.values_list(
        "id", "dimension__name", "output_a__contestant__name", "output_b__contestant__name"
    )
    done = {battle for battle, tally in choices.items() if tally.total() >= round_.votes_per_battle}
    for battle, dimension, a, b in battles:
        for model in (a, b):
            line = lines.setdefault((model, dimension), Progress(model, dimension, 0, 0))
            line.battles += 1
            line.complete += battle in done
    pairs = sum(tally.total() * (tally.total() - 1) for tally in choices.values())
    agreeing = sum(count * (count - 1) for tally in choices.values() for count in tally.values())
    wanted, counted = len(battles) * round_.votes_per_battle, sum(tally.total() for tally in choices.values())
    return RoundProgress(
        battles=len(battles),
        complete=len(done),
        votes_wanted=wanted,
        votes_counted=counted,
        by_model=sorted(lines.values(), key=lambda line: (line.model, line.dimension or "")),
        agreement=agreeing / pairs if pairs else None,
        ends_at=_expected_end(round_, wanted - counted),
    )


def hindrances(round_: Round) -> list[str]:
    """What keeps an open round from finishing, for its organisers."""
    if round_.state != Round.State.OPEN:
        return []
    found = [trouble_qualifying(round_)]
    if blocked := round_.battles.filter(~still_in_play(), free_places__gt=0).count():
        found.append(
            f"Battles that can get no more votes, as a prompt or an output is out of play: {blocked:,}."
        )
    return list(filter(None, found))


def _expected_end(round_: Round, votes_left: int) -> datetime | None:
    now = timezone.now()
    recent = counted_votes(round_).filter(cast_at__gte=now - PACE_WINDOW)
    since = recent.aggregate(first=Min("cast_at"))["first"]
    if since is None or round_.state != Round.State.OPEN:
        return None
    seconds = (now - since).total_seconds() * votes_left / recent.count()
    return now + timedelta(seconds=min(seconds, timedelta(days=3650).total_seconds()))
