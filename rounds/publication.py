"""What rounds add to a dump, and what they keep out of it until they have closed."""

from pathlib import Path

from django.db.models import QuerySet

from battles.models import Battle, Round
from battles.visibility import finished_rounds, public_rounds
from rounds.protocol import documents, protocol_of


def sealed_prompts() -> QuerySet[Battle, int]:
    """Their texts wait with the round, as they would tell its voters who wrote what."""
    sealed = Round.objects.filter(opened_at__isnull=False).exclude(pk__in=finished_rounds())
    return Battle.objects.filter(round__in=sealed).values_list("prompt", flat=True)


def round_fields() -> dict[tuple[str, str | None], tuple[str | None, int | None]]:
    """By round and dimension: the category that its battles are filed under, and their `majority_of`."""
    return {
        (protocol.round, part.dimension): (
            part.category,
            protocol.votes_per_battle if protocol.counting == Round.Counting.MAJORITY else None,
        )
        for protocol in map(protocol_of, Round.objects.filter(opened_at__isnull=False))
        for part in protocol.parts
    }


def write_round_documents(folder: Path) -> None:
    for round_ in public_rounds():
        for name, data in documents(round_).items():
            (folder / name).write_bytes(data)
