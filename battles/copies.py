"""A text is known by its content. Sealing, takedowns and blindness follow it to every row that holds it.

Two prompts are copies if they have the same fingerprint. Two outputs are copies if they have the same
fingerprint and their prompts are copies: "Yes" to one question is not "Yes" to another. Every row is a copy
of itself.
"""

from typing import Any, NamedTuple

from django.db.models import OuterRef, QuerySet

from battles.models import Output, Prompt


class Text(NamedTuple):
    """What an output has in common with its copies, as two fingerprints."""

    prompt: str
    output: str


TEXT_OF_OUTPUT = ("prompt__fingerprint", "fingerprint")


def prompts_reading(fingerprint: str | OuterRef) -> QuerySet[Prompt]:
    return Prompt.objects.filter(fingerprint=fingerprint)


def copies_of_prompt(prompt: Prompt) -> QuerySet[Prompt]:
    return prompts_reading(prompt.fingerprint)


def copies_of_prompts(prompt_ids: QuerySet[Any, Any]) -> QuerySet[Prompt]:
    fingerprints = Prompt.objects.filter(pk__in=prompt_ids).values("fingerprint")
    return Prompt.objects.filter(fingerprint__in=fingerprints)


def copies_of_output(output: Output) -> QuerySet[Output]:
    return Output.objects.filter(prompt__in=copies_of_prompt(output.prompt), fingerprint=output.fingerprint)
