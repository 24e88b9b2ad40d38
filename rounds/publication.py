"""What rounds add to a dump, and what they keep out of it until they have closed."""

from pathlib import Path

from django.db.models import QuerySet

from battles.copies import copies_of_prompts
from battles.models import Battle, Prompt, Round
from battles.visibility import finished_rounds, opened_rounds, public_rounds
from rounds.protocol import documents, protocol_of


def sealed_prompts() -> QuerySet[Prompt, int]:
    """Their texts wait with the round, in any set, as they would tell its voters who wrote what."""
    sealed = opened_rounds().exclude(pk__in=finished_rounds())
    in_use = Battle.objects.filter(round__in=sealed).values("prompt")
    return copies_of_prompts(in_use).values_list("pk", flat=True)


def round_fields() -> dict[tuple[str, str | None], tuple[str | None, int | None]]:
    """By round and dimension: the category that its battles are filed under, and their `majority_of`."""
    fields = {}
    for round_ in opened_rounds():
        protocol = protocol_of(round_)
        majority_of = protocol.votes_per_battle if protocol.counting == Round.Counting.MAJORITY else None
        for part in protocol.parts:
            fields[protocol.round, part.dimension] = (part.category, majority_of)
    return fields


def write_round_documents(folder: Path) -> None:
    for round_ in public_rounds():
        for name, data in documents(round_).items():
            (folder / name).write_bytes(data)
