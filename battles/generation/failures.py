"""How a call to a model can end without an answer."""

from enum import Enum, auto

from humaneval_ratings.errors import EngineError


class Reach(Enum):
    """How far a failure reaches, which decides what is worth trying next."""

    CALL = auto()  # the same call may work in a moment
    PROMPT = auto()  # other prompts may work
    MODEL = auto()  # nothing works until an admin acts


class CallFailed(EngineError):
    """Its text is safe to store and show: it holds no key."""

    def __init__(self, cause: str, reach: Reach, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.reach, self.retry_after = reach, retry_after


class Halted(EngineError):
    """The caller's deadline passed, or it called the work off. The model is not at fault."""
