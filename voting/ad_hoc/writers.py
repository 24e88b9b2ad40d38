"""One model at work on a question, in a thread of its own."""

import logging
import time
from concurrent.futures import Executor

from django.conf import settings
from django.db import connection
from django.utils import timezone

from battles.aliases import NameWatch
from battles.generation.allowance import Allowance
from battles.generation.answers import make_output
from battles.generation.drafts import may_reason_unmarked, note_unmarked_reasoning, settled_answer
from battles.generation.failures import CallFailed, Halted, RateLimited, Reach
from battles.generation.streams import Stream
from battles.models import Contestant, GenerationSettings, Output
from voting.models import Question

logger = logging.getLogger(__name__)
Failure = Question.Failure
_BY_REACH = {Reach.CALL: Failure.PROVIDER_DOWN, Reach.MODEL: Failure.MISCONFIGURED}


class Writer:
    """Its public fields change only in `look`, so they hold still while the caller decides."""

    def __init__(
        self, question: Question, model: Contestant, threads: Executor, earlier: Output | None = None
    ) -> None:
        self.model = model
        self.text = ""  # what a voter may see of this turn's answer
        self.output: Output | None = None
        self.failure: Question.Failure | None = None
        self._prompt = question.prompt
        self._asked = "\n".join(self._prompt.turns)
        self._names = NameWatch(model.telling_names, self._prompt.turns)
        self._may_reason_unmarked = may_reason_unmarked(model)
        self._stream = Stream(Allowance((question.due_at - timezone.now()).total_seconds()))
        self._started_at = time.monotonic()
        using = (earlier and earlier.settings) or GenerationSettings.default()
        self._call = threads.submit(self._write, using, earlier.turns if earlier else [])

    @property
    def has_spoken(self) -> bool:
        return self.output is not None or self._stream.heard_at is not None

    @property
    def is_silent(self) -> bool:
        quiet_for = time.monotonic() - (self._stream.heard_at or self._stream.admitted_at or self._started_at)
        return self.output is None and quiet_for > settings.ARENA_AD_HOC_SILENCE_SECONDS

    @property
    def is_queued(self) -> bool:
        """Silent through no fault of its own, as other calls hold all its endpoint's slots."""
        return self.is_silent and self._stream.admitted_at is None

    def look(self) -> None:
        if self.output or self.failure:
            return
        if self._call.done():
            self._take_result()
            return
        text = settled_answer(self._stream, self._asked, may_reason_unmarked=self._may_reason_unmarked)
        self.text = self._names.harmless_part(text)
        if self._names.tells(text):
            self.failure = Failure.TELLING

    def call_off(self) -> None:
        self._stream.allowance.call_off()

    def _take_result(self) -> None:
        try:
            output = self._call.result()
        except (CallFailed, Halted) as failure:
            logger.warning("%s did not answer an ad hoc prompt: %s", self.model, failure)
            had_no_slot = isinstance(failure, Halted) and self._stream.admitted_at is None
            self.failure = Failure.NO_WORKER if had_no_slot else _kind_of(failure)
            return
        note_unmarked_reasoning(self.model, self._stream, self._asked)
        if output.status == Output.Status.READY:
            self.output = output
            self.text = output.turns[-1]
        else:
            self.failure = Failure.TELLING

    def _write(self, using: GenerationSettings, earlier: list[str]) -> Output:
        stream = self._stream
        try:
            return make_output(
                self._prompt, self.model, using, stream.allowance, urgent=True, earlier=earlier, stream=stream
            )
        finally:
            connection.close()


def _kind_of(failure: CallFailed | Halted) -> Question.Failure:
    if isinstance(failure, Halted):
        return Failure.TOO_SLOW
    if isinstance(failure, RateLimited):
        return Failure.PROVIDER_BUSY
    return _BY_REACH.get(failure.reach, Failure.DECLINED)
