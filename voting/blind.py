"""What a voter sees of a showing. Templates get this and never an output, so they cannot name its author."""

from dataclasses import dataclass
from functools import lru_cache

from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext

from battles.media import Media
from battles.models import Dimension, Output, Prompt, Translation
from battles.rendering import render_output
from voting.models import Showing

PROMPT, LEFT, RIGHT = "prompt", "left", "right"


@dataclass(frozen=True)
class Player:
    """A picture, sound or video, by the address that it has in this showing alone."""

    modality: str
    url: str
    width: int
    height: int


@dataclass(frozen=True)
class Text:
    html: str
    raw: str
    media: Player | None = None


@dataclass(frozen=True)
class Turn:
    prompt: Text
    left: Text
    right: Text
    translation: Text | None


@dataclass(frozen=True)
class Guidance:
    html: str
    examples: list[str]


def blind_turns(showing: Showing, translation: Translation | None = None) -> list[Turn]:
    parts, players = _showable(showing), _players(showing)
    # A picture or a recording answers the whole prompt, however many turns that has.
    whole = any(output.media for output in showing.outputs)
    count = 1 if whole or not parts else len(showing.prompt.turns)
    columns = [_column(parts.get(name), players.get(name), count) for name in (PROMPT, LEFT, RIGHT)]
    translated = _column(translation, None, count) if translation else [None] * count
    if hides_prompt(showing):
        columns[0] = [Text("", "")] * count
    return [
        Turn(prompt, left, right, other)
        for prompt, left, right, other in zip(*columns, translated, strict=True)
    ]


def earlier_messages(showing: Showing) -> list[tuple[str, Text]]:
    """The prompt's context, each message with its role. Both models were given it."""
    if hides_prompt(showing):
        return []
    messages = zip(showing.prompt.context, showing.prompt.context_html, strict=True)
    return [(message["role"], Text(html, message["content"])) for message, html in messages]


def hides_prompt(showing: Showing) -> bool:
    dimension = showing.battle.dimension
    return dimension is not None and dimension.hide_prompt


def guidance_for(dimension: Dimension | None) -> Guidance | None:
    return render_guidance(dimension.guidance, dimension.listed_examples) if dimension else None


def render_guidance(guidance: str | None, examples: list[str]) -> Guidance | None:
    if not (guidance or examples):
        return None
    return Guidance(_rendered(guidance or ""), [_rendered(each) for each in examples])


@lru_cache(maxsize=256)
def _rendered(markdown: str) -> str:
    return render_output(markdown)


def showable_media(showing: Showing) -> dict[str, Media]:
    stored = {
        name: part.attachment if isinstance(part, Prompt) else part.media
        for name, part in _showable(showing).items()
    }
    return {name: Media(**media) for name, media in stored.items() if media}


def _showable(showing: Showing) -> dict[str, Prompt | Output]:
    """Without what was taken down. Answers repeat their prompt, so they go with it."""
    if showing.prompt.status == Prompt.Status.TAKEN_DOWN:
        return {}
    sides = zip((LEFT, RIGHT), showing.outputs, strict=True)
    outputs: dict[str, Prompt | Output] = {
        side: output for side, output in sides if output.status != Output.Status.TAKEN_DOWN
    }
    return outputs if hides_prompt(showing) else {PROMPT: showing.prompt, **outputs}


def _players(showing: Showing) -> dict[str, Player]:
    files, players = showable_media(showing), {}
    for name, media in files.items():
        # Both sides get one frame: the smallest that holds either picture.
        framed = [media] if name == PROMPT else [files[side] for side in (LEFT, RIGHT) if side in files]
        width, height = max(each.width for each in framed), max(each.height for each in framed)
        url = reverse("showing_media", args=[showing.token, name])
        players[name] = Player(media.modality, url, width, height)
    return players


def _column(part: Prompt | Output | Translation | None, player: Player | None, count: int) -> list[Text]:
    if part is None:
        notice = gettext("This has been taken down.")
        return [Text(format_html("<p><em>{}</em></p>", notice), notice)] * count
    if count == 1:
        return [Text("".join(part.html), "\n\n".join(part.turns), player)]
    texts = enumerate(zip(part.html, part.turns, strict=True))
    return [Text(html, raw, player if number == 0 else None) for number, (html, raw) in texts]
