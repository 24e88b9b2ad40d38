"""Asking an image model for a picture."""

import base64
from contextlib import suppress
from typing import Any

from battles.generation.allowance import Allowance
from battles.generation.chat import endpoint_of, reported_tokens
from battles.generation.failures import CallFailed, Reach
from battles.generation.pacing import call
from battles.generation.wire import Body
from battles.models import Contestant, GenerationSettings

# These always send the picture itself, and refuse to be asked for it.
ALWAYS_INLINE = ("gpt-image", "chatgpt-image")
UNREPORTED_TOKENS = 1000  # so that a budget also bounds servers that report no usage


def draw_image(
    contestant: Contestant, settings: GenerationSettings, text: str, allowance: Allowance
) -> tuple[bytes, dict[str, Any]]:
    """The picture as the endpoint made it, and the settings sent."""
    sent: dict[str, Any] = {"model": contestant.api_name}
    if contestant.takes_image_size:
        sent["size"] = settings.image_size
    if not any(family in contestant.api_name for family in ALWAYS_INLINE):
        sent["response_format"] = "b64_json"

    def read(body: Body) -> bytes:
        allowance.spend(reported_tokens(body) or UNREPORTED_TOKENS)
        match body:
            case {"data": [{"b64_json": str(encoded)}, *_]} if encoded:
                with suppress(ValueError):
                    return base64.b64decode(encoded.rpartition(",")[2])
            case {"data": [{"url": str()}, *_]}:
                raise CallFailed(
                    "The endpoint sends links, not pictures. They are not followed.", Reach.MODEL
                )
        raise CallFailed("The reply holds no picture.", Reach.CALL)

    endpoint = endpoint_of(contestant)
    return call(endpoint, lambda client: client.images.generate(prompt=text, **sent), read, allowance), sent
