"""What rounds add to a dump, and what they keep out of it until they have closed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.copies import TEXT_OF_OUTPUT, Text, copies_of_prompts
from battles.models import Battle, Output, Prompt, Round
from battles.visibility import finished_rounds, opened_rounds, public_rounds
from humaneval_ratings.records import Stopping
from rounds.protocol import documents, protocol_of, stopping_rule
from voting.models import Eligibility, Vote


def _sealed_rounds() -> QuerySet[Round]:
    return opened_rounds().exclude(pk__in=finished_rounds())


def sealed_prompts() -> QuerySet[Prompt, int]:
    """Their texts wait with the round, in any set, as they would tell its voters who wrote what."""
    # Given a subquery, PostgreSQL would look through the battles of the open arena too.
    rounds = list(_sealed_rounds().filter(first_round=None).values_list("pk", flat=True))
    in_use = Battle.objects.filter(round__in=rounds).values("prompt")
    return copies_of_prompts(in_use).values_list("pk", flat=True)


def sealed_texts(last_dump_before: Callable[[datetime], datetime | None]) -> set[Text]:
    """The outputs of an extension's newcomers wait with it, unless a dump had them before it opened."""
    sealed: set[Text] = set()
    for extension in _sealed_rounds().exclude(first_round=None):
        prompts = extension.battles.values("prompt")
        outputs = Output.objects.filter(
            prompt__in=prompts, contestant__rounds=extension, settings=extension.settings_id
        )
        texts = {Text(*text) for text in outputs.values_list(*TEXT_OF_OUTPUT)}
        if extension.opened_at and (cutoff := last_dump_before(extension.opened_at)):
            texts -= published_texts(prompts, cutoff)
        sealed |= texts
    return sealed


def published_texts(prompt_ids: QuerySet[Any, Any], by: datetime) -> set[Text]:
    """The outputs to these prompts and their copies that a dump cut at that moment has votes on."""
    finished = finished_rounds().filter(closed_at__lte=by).exclude(released_at__gt=by)
    votes = Vote.objects.filter(
        Q(showing__round=None) | Q(showing__round__in=finished),
        eligibility=Eligibility.ELIGIBLE,
        cast_at__lte=by,
    )
    voted_on = Exists(votes.filter(showing__battle=OuterRef("pk")))
    battles = Battle.objects.filter(voted_on, prompt__in=copies_of_prompts(prompt_ids))
    return {
        Text(*text)
        for side in ("output_a", "output_b")
        for text in battles.values_list("prompt__fingerprint", f"{side}__fingerprint").distinct()
    }


@dataclass(frozen=True)
class Filing:
    """What a round's battles in one dimension carry into a dump. The default is the open arena's."""

    round: str | None = None
    extension: str | None = None
    category: str | None = None  # None where each keeps its prompt's
    majority_of: int | None = None
    stopping: Stopping | None = None


def round_fields() -> dict[tuple[str, str | None], Filing]:
    """By round and dimension."""
    fields = {}
    for round_ in opened_rounds():
        protocol = protocol_of(round_)
        majority_of = protocol.votes_per_battle if protocol.counting == Round.Counting.MAJORITY else None
        extension = protocol.round if protocol.extends else None
        for part in protocol.parts:
            fields[protocol.round, part.dimension] = Filing(
                protocol.extends or protocol.round,
                extension,
                part.category,
                majority_of,
                stopping_rule(protocol),
            )
    return fields


def write_round_documents(folder: Path, rounds: Iterable[Round] | None = None) -> None:
    for round_ in public_rounds() if rounds is None else rounds:
        for name, data in documents(round_).items():
            (folder / name).write_bytes(data)
