"""Asking an image model for a picture."""

import base64
from contextlib import suppress
from typing import Any

from battles.generation.allowance import Allowance
from battles.generation.chat import endpoint_of, extra_fields_of, reported_tokens
from battles.generation.failures import CallFailed, Reach
from battles.generation.pacing import call
from battles.generation.wire import Body
from battles.models import Contestant, GenerationSettings

INLINE = {"response_format": "b64_json"}
UNREPORTED_TOKENS = 1000  # so that a budget also bounds servers that report no usage

# Some models always send the picture itself, and refuse to be asked for it. A refusal costs nothing, and a
# name tells nothing, so each process finds them out. By address and API name.
_always_inline: set[tuple[str, str]] = set()


def draw_image(
    contestant: Contestant, settings: GenerationSettings, text: str, allowance: Allowance
) -> tuple[bytes, dict[str, Any]]:
    """The picture as the endpoint made it, and the settings sent."""
    sent: dict[str, Any] = {"model": contestant.api_name}
    if contestant.takes_image_size:
        sent["size"] = settings.image_size
    endpoint = endpoint_of(contestant)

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

    def ask(parameters: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
        def request(client: Any) -> Any:
            return client.images.generate(prompt=text, extra_body=endpoint.extra_fields, **parameters)

        return call(endpoint, request, read, allowance), parameters | extra_fields_of(endpoint)

    model = (endpoint.base_url, contestant.api_name)
    if model not in _always_inline:
        try:
            return ask(sent | INLINE)
        except CallFailed as failure:
            if "response_format" not in str(failure):
                raise
            _always_inline.add(model)
    return ask(sent)
