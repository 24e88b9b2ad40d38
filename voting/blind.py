"""What a voter sees of a showing. Templates get this and never an output, so they cannot name its author."""

from dataclasses import dataclass

from voting.models import Showing


@dataclass(frozen=True)
class Text:
    html: str
    raw: str


@dataclass(frozen=True)
class Turn:
    prompt: Text
    left: Text
    right: Text


def blind_turns(showing: Showing) -> list[Turn]:
    columns = [map(Text, part.html, part.turns) for part in (showing.prompt, *showing.outputs)]
    return [Turn(*texts) for texts in zip(*columns, strict=True)]
