"""Which two models answer a question, and who stands in for one that fails or falls silent."""

import logging
import secrets
from collections.abc import Callable, Iterable

from django.core.cache import cache

from battles.models import Contestant
from voting.ad_hoc.writers import Writer
from voting.models import Question

logger = logging.getLogger(__name__)
Failure = Question.Failure
MOST_MODELS = 4  # two, and two more to stand in
AILING_SECONDS = 5 * 60
AILMENTS = (Failure.PROVIDER_DOWN, Failure.PROVIDER_BUSY, Failure.MISCONFIGURED, Failure.TOO_SLOW)


class NoPair(Exception):
    def __init__(self, failure: Question.Failure) -> None:
        self.failure = failure


def draw_models(models: Iterable[Contestant]) -> list[Contestant]:
    """In random order, with those that have just failed someone last."""
    drawn = list(models)
    secrets.SystemRandom().shuffle(drawn)
    ailing = cache.get_many([_ailing_key(model) for model in drawn])
    return sorted(drawn, key=lambda model: _ailing_key(model) in ailing)[:MOST_MODELS]


class Lineup:
    """The first two of `models` start on the left and the right. A stand-in gets the side that it frees."""

    def __init__(self, models: list[Contestant], start: Callable[[Contestant], Writer]) -> None:
        self._untried = models
        self._start = start
        self._sides: list[Writer | None] = [None, None]
        self._stand_ins: list[Writer] = []
        self._last_failure = Failure.MISCONFIGURED  # it stands if there are not even two models

    @property
    def pair(self) -> tuple[Writer, Writer] | None:
        left, right = self._sides
        return (left, right) if left and right else None

    @property
    def is_waiting(self) -> bool:
        return any(writer is None or writer.is_silent for writer in self._sides)

    @property
    def is_queued(self) -> bool:
        return any(writer and writer.is_queued for writer in self._sides)

    def look(self) -> None:
        """Raises NoPair once two answers can no longer be had."""
        for writer in self._writers:
            writer.look()
            if failure := writer.failure or self._repeats_another(writer):
                self._drop(writer, failure)
        if len(self._writers) + len(self._untried) < 2:
            raise NoPair(self._last_failure)
        while model := self._next_model():
            self._untried.remove(model)
            self._stand_ins.append(self._start(model))
        for side in (0, 1):
            self._fill(side)
        if not self.is_waiting:
            self._dismiss_stand_ins()

    def call_off(self) -> None:
        for writer in self._writers:
            if writer.is_silent and not writer.is_queued:
                _note_ailing(writer.model)
            writer.call_off()

    @property
    def _writers(self) -> list[Writer]:
        return [writer for writer in (*self._sides, *self._stand_ins) if writer]

    def _next_model(self) -> Contestant | None:
        """If one is needed. A further call to a full endpoint would only lengthen its queue."""
        if sum(not writer.is_silent for writer in self._writers) >= 2:
            return None
        if len(self._writers) < 2:  # a side is empty, so even a queue is better than nothing
            return next(iter(self._untried), None)
        full = {writer.model.endpoint_id for writer in self._writers if writer.is_queued}
        return next((model for model in self._untried if model.endpoint_id not in full), None)

    def _repeats_another(self, writer: Writer) -> Question.Failure | None:
        others = [other.output.fingerprint for other in self._writers if other.output and other is not writer]
        return Failure.SAME if writer.output and writer.output.fingerprint in others else None

    def _fill(self, side: int) -> None:
        """A silent model keeps its side until another has spoken, as it may only be slow."""
        holder = self._sides[side]
        if holder is None:
            able = self._stand_ins
        elif holder.is_silent:
            able = [writer for writer in self._stand_ins if writer.has_spoken and not writer.is_silent]
        else:
            return
        if not able:
            return
        successor = able[0]
        if holder and holder.is_queued:
            self._drop(holder, Failure.NO_WORKER)
        elif holder:
            logger.warning("%s fell silent on an ad hoc prompt, and another model stood in.", holder.model)
            self._drop(holder, Failure.TOO_SLOW)
        self._stand_ins.remove(successor)
        self._sides[side] = successor

    def _dismiss_stand_ins(self) -> None:
        while self._stand_ins:
            self._stand_ins.pop().call_off()

    def _drop(self, writer: Writer, failure: Question.Failure) -> None:
        writer.call_off()
        self._last_failure = failure
        self._sides = [None if each is writer else each for each in self._sides]
        self._stand_ins = [each for each in self._stand_ins if each is not writer]
        if failure in AILMENTS:
            _note_ailing(writer.model)


def _note_ailing(model: Contestant) -> None:
    cache.set(_ailing_key(model), True, AILING_SECONDS)


def _ailing_key(model: Contestant) -> str:
    return f"ad-hoc-ailing-{model.pk}"
