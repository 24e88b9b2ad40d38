"""The time and tokens that a piece of work may use, shared by its threads."""

import math
import threading
import time

from battles.generation.failures import Halted


class Allowance:
    def __init__(self, seconds: float | None = None, tokens: int | None = None, spent: int = 0) -> None:
        self._ends = math.inf if seconds is None else time.monotonic() + seconds
        self._budget = math.inf if tokens is None else tokens
        self._called_off = threading.Event()
        self._counting = threading.Lock()
        self.spent = spent

    @property
    def seconds_left(self) -> float:
        return self._ends - time.monotonic()

    def spend(self, tokens: int) -> None:
        with self._counting:
            self.spent += tokens

    def call_off(self) -> None:
        """End all waiting. Calls that are already being paid for still finish."""
        self._called_off.set()

    def why_not_start(self) -> str | None:
        """The budget only bars new prompts, as a conversation dropped halfway is wasted."""
        return self._why_halt() or ("The token budget is used up." if self.spent >= self._budget else None)

    def wait(self, seconds: float = 0) -> None:
        """Sleep, or raise Halted as soon as there is no point."""
        self._called_off.wait(max(min(seconds, self.seconds_left), 0))
        if reason := self._why_halt():
            raise Halted(reason)

    def _why_halt(self) -> str | None:
        if self._called_off.is_set():
            return "The run was stopped."
        return "The deadline passed." if self.seconds_left <= 0 else None
