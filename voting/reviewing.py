"""What waits for a curator, one kind after another, and what can be decided about each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import reverse

from battles.models import Output, Prompt
from battles.pool import current_prompts
from battles.review import decide_prompts, review_outputs
from battles.visibility import outputs_for
from voting.reports import close_reports, uphold_reports
from voting.visibility import reports_for


@dataclass(frozen=True)
class Decision:
    """`carry_out` returns how many of the rows it changed."""

    name: str
    label: str
    key: str
    carry_out: Callable[[QuerySet[Any], User], int]


@dataclass(frozen=True)
class Queue:
    kind: str
    noun: str
    permission: str
    rows: QuerySet[Any]
    decisions: list[Decision]

    @property
    def url(self) -> str:
        return f"{reverse('admin:review')}?kind={self.kind}"


def queues_for(user: User) -> list[Queue]:
    """Those that they may decide on. Each holds only what is still undecided."""
    queues = [
        Queue(
            "prompt",
            "submitted prompt",
            "battles.change_prompt",
            current_prompts().filter(status=Prompt.Status.SUBMITTED),
            [
                Decision(
                    "approve",
                    "Approve",
                    "A",
                    lambda rows, by: decide_prompts(rows, Prompt.Status.APPROVED, by),
                ),
                Decision(
                    "reject", "Reject", "R", lambda rows, by: decide_prompts(rows, Prompt.Status.REJECTED, by)
                ),
            ],
        ),
        Queue(
            "output",
            "held output",
            "battles.change_output",
            outputs_for(user).filter(status=Output.Status.HELD),
            [
                Decision("show", "Show to voters", "A", lambda rows, by: review_outputs(rows, show=True)),
                Decision(
                    "keep_away", "Keep from voters", "R", lambda rows, by: review_outputs(rows, show=False)
                ),
            ],
        ),
        Queue(
            "report",
            "report",
            "voting.change_report",
            reports_for(user).filter(closed_at=None),
            [
                Decision("uphold", "Uphold: take it out of play", "U", uphold_reports),
                Decision("dismiss", "Dismiss", "D", close_reports),
            ],
        ),
    ]
    return [queue for queue in queues if user.has_perm(queue.permission)]
