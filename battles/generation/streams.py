"""An answer on its way in. One thread adds its pieces, and another may read it."""

import time
from typing import Any

from battles.generation.allowance import Allowance
from battles.generation.failures import CallFailed, Reach
from battles.generation.keys import before_key
from battles.texts import MAX_CHARACTERS

MOST_CHARACTERS = 5 * MAX_CHARACTERS  # with its inline reasoning


class Stream:
    """Unlike other calls, a streamed one is dropped as soon as its allowance is called off."""

    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        # On the monotonic clock: when it got a slot at the endpoint, and its last text or reasoning.
        self.admitted_at: float | None = None
        self.heard_at: float | None = None
        self.begin(key="")

    def begin(self, key: str) -> None:
        """Each try starts from nothing."""
        self._text = ""
        self._key = key
        self._ending: dict[str, Any] = {}
        self._usage: object = None
        self.reasons_apart = False  # whether the server sends reasoning in a field of its own

    @property
    def text(self) -> str:
        """What has come so far, with any inline reasoning."""
        return before_key(self._text, self._key)

    def add(self, chunk: object) -> None:
        if not isinstance(chunk, dict):
            return
        self._usage = chunk.get("usage") or self._usage
        match chunk:
            case {"choices": [dict(choice), *_]}:
                self._ending |= {
                    name: choice[name] for name in ("finish_reason", "error") if choice.get(name)
                }
                if isinstance(delta := choice.get("delta"), dict):
                    self._add_delta(delta)

    def as_body(self) -> dict[str, Any]:
        """What the server would have sent in one piece."""
        return {"choices": [{"message": {"content": self._text}, **self._ending}], "usage": self._usage}

    def _add_delta(self, delta: dict[str, Any]) -> None:
        text = text_of(delta.get("content")) or text_of(delta.get("refusal"))
        is_thinking_part = not text and isinstance(delta.get("content"), list)
        reasoning = delta.get("reasoning") or delta.get("reasoning_content") or is_thinking_part
        if reasoning:
            self.reasons_apart = True
        if text or reasoning:
            self.heard_at = time.monotonic()
        self._text += text
        if len(self._text) > MOST_CHARACTERS:
            raise CallFailed(f"The answer is longer than {MOST_CHARACTERS:,} characters.", Reach.PROMPT)


def text_of(content: object) -> str:
    """Content is a string, or a list of parts of which only some are text."""
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(text_of(part) for part in parts if not isinstance(part, list))
    return ""


def storable(text: str) -> str:
    """No database stores NUL or half a surrogate pair."""
    return text.replace("\0", "\ufffd").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
