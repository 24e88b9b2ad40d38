"""Asking a chat model for its next message."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from battles.generation.allowance import Allowance
from battles.generation.failures import CallFailed, Reach
from battles.generation.pacing import call
from battles.generation.wire import Body
from battles.models import Contestant, Endpoint, GenerationSettings
from humaneval_ratings.reasoning import without_reasoning

Message = dict[str, Any]

CHARACTERS_PER_TOKEN = 4
LIMIT_SLACK = 1.1  # servers count a few tokens of their own


@dataclass(frozen=True)
class Completion:
    text: str
    sent: dict[str, Any]
    cut_off: bool  # by the token limit


def complete_chat(
    contestant: Contestant,
    settings: GenerationSettings,
    messages: Sequence[Message],
    allowance: Allowance | None = None,
    *,
    urgent: bool = False,
) -> Completion:
    """The reply to user and assistant `messages`, without its reasoning. `settings` need not be saved.

    Raises CallFailed or Halted. Call it outside any transaction, as it can take minutes.
    """
    allowance = allowance or Allowance()
    parameters = _parameters(contestant, settings)
    sent = dict(parameters)
    if settings.system_prompt and contestant.takes_system_prompt:
        sent["system_prompt"] = settings.system_prompt
        messages = [{"role": "system", "content": settings.system_prompt}, *messages]
    elif settings.system_prompt:
        sent["first_message_prefix"] = settings.system_prompt
        messages = [_prefixed(messages[0], settings.system_prompt), *messages[1:]]
    asked = "\n".join(_text_of(message["content"]) for message in messages)

    def read(body: Body) -> Completion:
        estimate = (len(asked) + len(str(body.get("choices")))) // CHARACTERS_PER_TOKEN
        allowance.spend(reported_tokens(body) or estimate)
        _require_limit_kept(body, parameters.get(contestant.token_limit_as))
        text, cut_off = _answer_in(body, asked)
        return Completion(text, sent, cut_off)

    return call(
        endpoint_of(contestant),
        lambda client: client.chat.completions.create(messages=messages, **parameters),
        read,
        allowance,
        urgent=urgent,
    )


def endpoint_of(contestant: Contestant) -> Endpoint:
    if contestant.endpoint is None:
        raise CallFailed("The model has no endpoint.", Reach.MODEL)
    return contestant.endpoint


def reported_tokens(body: Body) -> int:
    parts = _count(body, "usage", "prompt_tokens") + _count(body, "usage", "completion_tokens")
    return max(_count(body, "usage", "total_tokens"), parts)


def _count(value: object, *path: str) -> int:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int) and 0 < value < 2**31 else 0


def _parameters(contestant: Contestant, settings: GenerationSettings) -> dict[str, Any]:
    parameters: dict[str, Any] = {"model": contestant.api_name}
    if contestant.takes_temperature:
        parameters["temperature"] = settings.temperature
    if contestant.token_limit_as != Contestant.TokenLimit.NOT_SENT:
        parameters[contestant.token_limit_as] = settings.max_tokens + contestant.reasoning_tokens
    return parameters


def _prefixed(message: Message, prefix: str) -> Message:
    content = message["content"]
    if isinstance(content, str):
        return {**message, "content": f"{prefix}\n\n{content}"}
    return {**message, "content": [{"type": "text", "text": prefix}, *content]}


def _text_of(content: object) -> str:
    """Content is a string, or a list of parts of which only some are text."""
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(_text_of(part) for part in parts if not isinstance(part, list))
    return ""


def _require_limit_kept(body: Body, limit: int | None) -> None:
    """A server that ignores the parameter would give its model an advantage that no one had recorded."""
    written = _count(body, "usage", "completion_tokens")
    written -= _count(body, "usage", "completion_tokens_details", "reasoning_tokens")
    if limit and written > limit * LIMIT_SLACK + 8:
        raise CallFailed(
            f"The endpoint ignored the token limit of {limit:,} and wrote {written:,}. "
            "Change how the limit is sent, on the model's page.",
            Reach.MODEL,
        )


def _answer_in(body: Body, asked: str) -> tuple[str, bool]:
    match body:
        case {"choices": [{"finish_reason": "content_filter"}, *_]}:
            raise CallFailed("The provider's content filter stopped the answer.", Reach.PROMPT)
        case {"choices": [{"finish_reason": str(ending), "message": dict(message)}, *_]} if ending not in (
            "",
            "error",
            "abort",
        ):
            text = _text_of(message.get("content")) or _text_of(message.get("refusal"))
        case _:
            raise CallFailed("The reply holds no finished answer.", Reach.CALL)
    # No database stores NUL or half a surrogate pair.
    text = text.replace("\0", "\ufffd").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if (text := without_reasoning(text, asked)).strip():
        return text, ending == "length"
    if ending == "length":
        raise CallFailed(
            "The token limit was reached before the answer began. Give the model extra tokens for reasoning.",
            Reach.PROMPT,
        )
    raise CallFailed("The answer is empty.", Reach.CALL)
