"""Showing two answers at one pace, so that it does not tell which model is the faster."""

from typing import Protocol

SLOWEST_PACE = 60  # characters a second, for a pair whose shorter answer was too short to set one
LONGEST_ENDING = 4  # seconds that a finished answer is still paid out for


class Answer(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def output(self) -> object:
        """None until the answer is whole."""


class InStep:
    """Both sides show the same number of characters. When one ends, the other keeps the pace they had."""

    def __init__(self) -> None:
        self.shown = ("", "")
        self.has_started_again = False
        self._begin()

    def _begin(self) -> None:
        self._length = 0.0
        self._began_at: float | None = None
        self._looked_at = 0.0
        self._whole_at: float | None = None
        self._pace: float | None = None

    def start_again(self) -> None:
        if any(self.shown):
            self.has_started_again = True
        self.shown = ("", "")
        self._begin()

    def advance(self, left: Answer, right: Answer, now: float) -> bool:
        """Move `shown` on. True when both answers may be shown whole."""
        if not (left.text.startswith(self.shown[0]) and right.text.startswith(self.shown[1])):
            self.start_again()  # a call was made again
        if self._began_at is None and (left.text and right.text):
            self._began_at = now
        shorter, longer = sorted((left, right), key=lambda answer: (len(answer.text), not answer.output))
        if shorter.output and self._length >= len(shorter.text):
            self._keep_pace(len(longer.text), now)
        else:
            self._length = len(shorter.text)
        self._looked_at = now
        was_blank = not any(self.shown)
        self.shown = (left.text[: int(self._length)], right.text[: int(self._length)])
        if not (left.output and right.output):
            return False
        if self._whole_at is None:
            self._whole_at = now
        return was_blank or self._length >= len(longer.text) or now - self._whole_at >= LONGEST_ENDING

    def _keep_pace(self, available: int, now: float) -> None:
        if self._pace is None:
            seconds = self._looked_at - (self._began_at or 0)
            self._pace = max(self._length / max(seconds, 1), SLOWEST_PACE)
        self._length = min(self._length + self._pace * (now - self._looked_at), available)
