"""Asking a chat model for its next message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from battles.generation.allowance import Allowance
from battles.generation.endings import reached_token_limit
from battles.generation.failures import CallFailed, Reach
from battles.generation.pacing import call
from battles.generation.streams import Stream, storable, text_of
from battles.generation.wire import Body, Request, exchange
from battles.models import Contestant, Endpoint, GenerationSettings
from humaneval_ratings.reasoning import without_reasoning

Message = dict[str, Any]

CHARACTERS_PER_TOKEN = 4
TRIAL_TOKENS = 16
LIMIT_SLACK = 1.1  # servers count a few tokens of their own
# Some servers refuse to count a stream's tokens, and some refuse to stream a model at all.
WAYS_TO_STREAM: tuple[dict[str, Any], ...] = (
    {"stream": True, "stream_options": {"include_usage": True}},
    {"stream": True},
)
_ABOUT_STREAMING = re.compile(r"\bstream", re.IGNORECASE)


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
    stream: Stream | None = None,
) -> Completion:
    """The reply to `messages`, without its reasoning. `settings` need not be saved.

    Raises CallFailed or Halted. Call it outside any transaction, as it can take minutes.
    A `stream` gets the reply as it is written.
    """
    allowance = allowance or Allowance()
    endpoint = endpoint_of(contestant)
    parameters = _parameters(contestant, settings)
    sent = parameters | extra_fields_of(endpoint)
    if settings.system_prompt:
        sent["system_prompt" if contestant.takes_system_prompt else "first_message_prefix"] = (
            settings.system_prompt
        )
    messages = _with_instructions(messages, contestant, settings)
    asked = "\n".join(text_of(message["content"]) for message in messages)

    def read(body: Body) -> Completion:
        estimate = (len(asked) + len(str(body.get("choices")))) // CHARACTERS_PER_TOKEN
        allowance.spend(reported_tokens(body) or estimate)
        _require_limit_kept(body, parameters.get(contestant.token_limit_as))
        text, cut_off = _answer_in(body, asked)
        return Completion(text, sent, cut_off)

    def ask(way: dict[str, Any]) -> Completion:
        request = _request(endpoint, messages, parameters | way)
        return call(endpoint, request, read, allowance, urgent=urgent, stream=stream)

    if stream:
        for way in WAYS_TO_STREAM:
            try:
                return ask(way)
            except CallFailed as failure:
                if failure.reach is Reach.CALL or not _ABOUT_STREAMING.search(str(failure)):
                    raise
    return ask({})


def try_chat(contestant: Contestant, seconds: float) -> None:
    """One call for a few tokens, made as a run with the default settings would. Raises CallFailed."""
    endpoint = endpoint_of(contestant)
    settings = GenerationSettings.default()
    parameters = _parameters(contestant, settings)
    if contestant.token_limit_as in parameters:
        parameters[contestant.token_limit_as] = TRIAL_TOKENS
    messages = _with_instructions([{"role": "user", "content": "Say OK."}], contestant, settings)
    match exchange(endpoint, _request(endpoint, messages, parameters), seconds):
        case {"choices": [dict(choice), *_]}:
            reached_token_limit(choice.get("finish_reason"))
        case _:
            raise CallFailed("The reply holds no answer. The address usually ends in /v1.", Reach.MODEL)


def _request(endpoint: Endpoint, messages: Sequence[Message], parameters: dict[str, Any]) -> Request:
    return lambda client: client.chat.completions.create(
        messages=messages, extra_body=endpoint.extra_fields, **parameters
    )


def extra_fields_of(endpoint: Endpoint) -> dict[str, Any]:
    """As an output records them."""
    return {"extra_fields": endpoint.extra_fields} if endpoint.extra_fields else {}


def _with_instructions(
    messages: Sequence[Message], contestant: Contestant, settings: GenerationSettings
) -> list[Message]:
    """The settings' system prompt and the prompt's own go in one message, as many servers take no more."""
    own = [message["content"] for message in takewhile(lambda each: each["role"] == "system", messages)]
    instructions = "\n\n".join(filter(None, [settings.system_prompt, *own]))
    talk = list(messages[len(own) :])
    if not contestant.takes_system_prompt:  # a later one stays in its place
        talk = [each | {"role": "user"} if each["role"] == "system" else each for each in talk]
    if not instructions:
        return talk
    if contestant.takes_system_prompt:
        return [{"role": "system", "content": instructions}, *talk]
    first = [message["role"] for message in talk].index("user")
    talk[first] = _prefixed(talk[first], instructions)
    return talk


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
        case {"choices": [{"error": dict()}, *_]}:
            raise CallFailed("The provider broke the answer off with an error.", Reach.CALL)
        case {"choices": [dict(choice), *_]}:
            cut_off = reached_token_limit(choice.get("finish_reason"))
        case _:
            raise CallFailed("The reply holds no finished answer.", Reach.CALL)
    text = ""
    if isinstance(message := choice.get("message"), dict):
        text = text_of(message.get("content")) or text_of(message.get("refusal"))
    if (text := without_reasoning(storable(text), asked)).strip():
        return text, cut_off
    if cut_off:
        raise CallFailed(
            "The token limit was reached before the answer began. Give the model extra tokens for reasoning.",
            Reach.PROMPT,
        )
    raise CallFailed("The answer is empty.", Reach.CALL)
