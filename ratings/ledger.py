"""Which models, categories and dimensions the public may know of. No function here reads a vote."""

from dataclasses import dataclass
from datetime import date

from battles.visibility import public_models, public_rounds
from ratings.cards import NO_CARD, Card
from ratings.models import ModelRecord, Snapshot
from ratings.snapshots import Published
from rounds.protocol import Protocol, protocol_of


@dataclass(frozen=True)
class LedgerEntry:
    """The counts are those of the newest dump, so they say nothing of a round that is still open."""

    name: str
    maker: str
    licence: str
    exceptions: list[str]
    entered: date
    retired: date | None
    battles: int
    votes: int
    card: Card = NO_CARD


@dataclass(frozen=True, order=True)
class PublicCategory:
    name: str
    modality: str


@dataclass(frozen=True)
class PublicDimension:
    """`criterion` is None for a dimension known only from imported votes."""

    name: str
    criterion: str | None
    rounds: list[str]


def ledger(name: str | None = None) -> list[LedgerEntry]:
    """Every model that ever entered, by name, or only the one named. Two queries."""
    contestants = public_models()
    records = ModelRecord.objects.filter(snapshot=Snapshot.objects.values("dump")[:1])
    if name is not None:
        contestants, records = contestants.filter(name=name), records.filter(model=name)
    counts = {row[0]: row[1:] for row in records.values_list("model", "battles", "votes")}
    return [
        LedgerEntry(
            each.name,
            each.maker,
            each.licence,
            each.exceptions,
            each.entered_at.date(),
            each.retired_at.date() if each.retired_at else None,
            *counts.get(each.name, (0, 0)),
            card=Card.of(each),
        )
        for each in contestants
        if each.entered_at
    ]


def ledger_by_name() -> dict[str, LedgerEntry]:
    return {entry.name: entry for entry in ledger()}


def public_categories(published: Published | None) -> list[PublicCategory]:
    """Those with a board, and those that a public round's protocol names."""
    named = {(board.category, board.modality) for board in published.boards} if published else set()
    named |= {(part.category, part.modality) for protocol in _protocols() for part in protocol.parts}
    return sorted(PublicCategory(name, modality) for name, modality in named if name is not None)


def public_dimensions(published: Published | None) -> list[PublicDimension]:
    """Criteria come from protocols: an imported dimension may share its name with a private one."""
    parts = [(protocol.round, part) for protocol in _protocols() for part in protocol.parts]
    criteria = {part.dimension: part.criterion for _, part in parts}
    uses: set[tuple[str | None, str | None]] = {(part.dimension, round_) for round_, part in parts}
    uses |= {(board.dimension, board.round) for board in published.boards} if published else set()
    return [
        PublicDimension(name, criteria.get(name), sorted(at for used, at in uses if used == name and at))
        for name in sorted({name for name, _ in uses if name is not None})
    ]


def _protocols() -> list[Protocol]:
    return [protocol_of(round_) for round_ in public_rounds().only("protocol_bytes")]
