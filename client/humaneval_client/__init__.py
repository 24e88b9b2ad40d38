"""Run an evaluation on a HumanEval Arena from a script."""

from .arena import Arena
from .errors import (
    ArenaError,
    AuthenticationError,
    ForbiddenError,
    InputError,
    NotFoundError,
    ServerError,
    UnreachableError,
    WaitTimeoutError,
)
from .replies import Generation, Invitation, Plan, Progress, Reply, Report, Verdict, WinRate
from .rounds import Round

__all__ = [
    "Arena",
    "ArenaError",
    "AuthenticationError",
    "ForbiddenError",
    "Generation",
    "InputError",
    "Invitation",
    "NotFoundError",
    "Plan",
    "Progress",
    "Reply",
    "Report",
    "Round",
    "ServerError",
    "UnreachableError",
    "Verdict",
    "WaitTimeoutError",
    "WinRate",
]
