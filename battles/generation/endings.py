"""What a reply's finish reason says about its answer. Only one that is known to be whole is stored."""

from battles.generation.failures import CallFailed, Reach
from humaneval_ratings.errors import quoted

WHOLE = ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed")
AT_TOKEN_LIMIT = ("length", "max_tokens", "max_output_tokens")  # the same limit for every model
FILTERED = (
    "content_filter",
    "safety",
    "recitation",
    "prohibited_content",
    "blocklist",
    "sensitive",
    "refusal",
)
PASSING = (
    "error",
    "abort",
    "aborted",
    "cancelled",
    "timeout",
    "network_error",
    "insufficient_system_resource",
)
OUT_OF_CONTEXT = ("model_length", "model_context_window_exceeded")


def reached_token_limit(finish_reason: object) -> bool:
    """False for a whole answer. Raises CallFailed for one that ended in any other way."""
    if not (isinstance(finish_reason, str) and finish_reason.strip()):
        raise CallFailed("The reply holds no finished answer.", Reach.CALL)
    kind = finish_reason.partition(":")[0].strip().lower()
    if kind in WHOLE + AT_TOKEN_LIMIT:
        return kind in AT_TOKEN_LIMIT
    named = quoted(finish_reason)
    if kind in FILTERED:
        raise CallFailed(f"The provider's content filter stopped the answer ({named}).", Reach.PROMPT)
    if kind in OUT_OF_CONTEXT:
        raise CallFailed(f"The prompt and the answer do not fit the model's context ({named}).", Reach.PROMPT)
    if kind in PASSING:
        raise CallFailed(f"The provider broke the answer off ({named}).", Reach.CALL)
    raise CallFailed(f"The answer may be incomplete, as its finish reason is {named}.", Reach.UNKNOWN)
