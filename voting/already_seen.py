"""Keeping voters blind: they never meet again a text whose author they were told."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.copies import prompts_reading
from battles.models import Output, Prompt, Round
from battles.pairing.drawing import OutputIds
from infra.statements import compiled
from voting.models import Showing, Voter


@dataclass
class Seen:
    """One voter's past on a prompt and its copies."""

    told: set[str] = field(default_factory=set)  # the outputs' fingerprints
    pairs: set[OutputIds] = field(default_factory=set)


def seen_on(voter_id: int, prompt_fingerprints: list[str]) -> dict[str, Seen]:
    """For the open arena, which makes its battles as it goes. `met_before` asks the same of stored ones."""
    seen: dict[str, Seen] = defaultdict(Seen)
    for prompt, told, a_id, b_id, *texts in _shown(voter_id, prompt_fingerprints):
        seen[prompt].pairs.add((a_id, b_id))
        if told:
            seen[prompt].told.update(texts)
    return seen


@compiled
def _shown(voter_id: int, prompt_fingerprints: list[str]) -> QuerySet[Showing, Any]:
    prompts = Prompt.objects.filter(fingerprint__in=prompt_fingerprints)
    return Showing.objects.filter(voter=voter_id, prompt__in=prompts).values_list(
        "prompt__fingerprint",
        "told",
        "battle__output_a",
        "battle__output_b",
        "battle__output_a__fingerprint",
        "battle__output_b__fingerprint",
    )


def met_before(voter: Voter, via: str = "") -> Q:
    """For a query on battles: they were shown this one, or told the author of one of its texts.

    `via` leads from the queried table to its battle, as in "battle__".
    """
    shown = voter.showings.filter(battle=OuterRef(f"{via}pk"))
    outputs = [OuterRef(f"{via}output_a"), OuterRef(f"{via}output_b")]
    known = known_outputs(voter.pk).filter(pk__in=outputs)
    return Q(Exists(shown)) | Q(Exists(known))


def is_blind(showing: Showing) -> bool:
    """Apart from what its own reveal tells."""
    outputs = [showing.battle.output_a_id, showing.battle.output_b_id]
    others = Showing.objects.filter(voter=showing.voter_id).exclude(pk=showing.pk)
    return not _revealed_by(others).filter(pk__in=outputs).exists()


def has_read(voter: Voter, round_: Round) -> bool:
    """Whether they read its battles while it ran: see `voting.rounds.readers`."""
    return Round.readers.through.objects.filter(round=round_.pk, user__voter=voter.pk).exists()


def known_outputs(voter_id: int) -> QuerySet[Output]:
    """Those whose author the voter was told, and their copies."""
    return _revealed_by(Showing.objects.filter(voter=voter_id))


def _revealed_by(showings: QuerySet[Showing]) -> QuerySet[Output]:
    its_text = OuterRef("fingerprint")
    revealing = showings.filter(
        Q(battle__output_a__fingerprint=its_text) | Q(battle__output_b__fingerprint=its_text),
        _on_a_copy_of_its_prompt(),
        told=True,
    )
    return Output.objects.filter(Exists(revealing))


def _on_a_copy_of_its_prompt() -> Q:
    """Given the other's form, each database would go through all of the voter's showings for every output."""
    if connection.vendor == "postgresql":
        return Q(prompt__fingerprint=OuterRef("prompt__fingerprint"))
    return Q(prompt__in=prompts_reading(OuterRef(OuterRef("prompt__fingerprint"))))
