"""How a call to a model can end without an answer."""

import re
from enum import Enum, auto

from humaneval_ratings.errors import EngineError

SAME_REFUSALS = 4
# For refusals that seem to be about the prompt. They count only until the run has its first answer.
SAME_PROMPT_FAULTS = 15


class Reach(Enum):
    """How far a failure reaches, which decides what is worth trying next."""

    CALL = auto()  # the same call may work in a moment
    PROMPT = auto()  # other prompts may work
    MODEL = auto()  # nothing works until an admin acts
    UNKNOWN = auto()  # either of the last two: it shows when other prompts fail in the same words


class CallFailed(EngineError):
    """Its text is safe to store and show: it holds no key."""

    def __init__(self, cause: str, reach: Reach, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.reach, self.retry_after = reach, retry_after


class RateLimited(CallFailed):
    """The endpoint takes calls again in a while, perhaps without saying when."""


class Repeats:
    """Finds the refusal that looks like one prompt's fault, and comes for every prompt."""

    def __init__(self) -> None:
        self._last = ""
        self._in_a_row = 0
        self._has_answered = False

    def note_answer(self) -> None:
        self._last = ""
        self._has_answered = True

    def judged(self, failure: CallFailed) -> CallFailed:
        """The same failure, with the reach that it has shown so far."""
        if failure.reach is Reach.UNKNOWN:
            enough = SAME_REFUSALS
        elif failure.reach is Reach.PROMPT and not self._has_answered:
            enough = SAME_PROMPT_FAULTS
        else:
            return failure
        words = re.sub(r"\S*\d\S*", "", str(failure))  # without counts and ids of requests
        self._in_a_row = self._in_a_row + 1 if words == self._last else 1
        self._last = words
        if self._in_a_row < enough:
            return CallFailed(str(failure), Reach.PROMPT)
        remedy = "Check the account, the settings and the model's exceptions, and then run it again."
        cause = f"{str(failure).rstrip('.')}. It said so for {enough} prompts in a row. {remedy}"
        return CallFailed(cause, Reach.MODEL)


class Halted(EngineError):
    """The caller's deadline passed, or it called the work off. The model is not at fault."""
