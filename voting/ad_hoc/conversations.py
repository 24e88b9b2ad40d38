"""What a voter is shown of their own questions. Nothing here tells which models answer."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from battles.models import Prompt
from battles.rendering import render_output
from battles.texts import fingerprint
from voting.blind import Text, Turn, blind_turns
from voting.models import Question, Showing, Voter
from voting.models.questions import WORKER_LOST_AFTER

Failure = Question.Failure
EXPLANATIONS = {
    Failure.PROVIDER_DOWN: _("A model’s provider had a fault or could not be reached."),
    Failure.PROVIDER_BUSY: _("A model’s provider is too busy at the moment."),
    Failure.MISCONFIGURED: _(
        "The arena’s access to a model is not working. Its operator has to put that right."
    ),
    Failure.DECLINED: _("A model could not take this question. It may be too long, or a filter stopped it."),
    Failure.TOO_SLOW: _("A model did not finish its answer in time."),
    Failure.TELLING: _("An answer was about to give its model away, so it was stopped."),
    Failure.SAME: _("The models gave the same answer, so there is nothing to judge."),
    Failure.NO_WORKER: _("The arena was too busy to start on your question."),
    Failure.INTERRUPTED: _("The arena was interrupted while the models were writing."),
    Failure.ERASED: _("This has been taken down."),
    Failure.CANCELLED: _("You stopped before the answers began."),
    Failure.STOPPED: _("You stopped the answers. Unfinished answers cannot be judged."),
    Failure.OVERTAKEN: _("You had moved on before your follow-up was answered."),
}
# The voter's own doing. Every other failure is free.
CHARGED_FAILURES = (Failure.STOPPED, Failure.OVERTAKEN)
USUAL_START = timedelta(seconds=3)


@dataclass(frozen=True)
class Draft:
    """Two unfinished answers, cut to what the voter may see."""

    left: str = ""
    right: str = ""
    is_waiting: bool = False
    has_started_again: bool = False
    is_queued: bool = False

    @classmethod
    def of(cls, question: Question) -> "Draft":
        if question.state == Question.State.WAITING:
            return cls(is_queued=timezone.now() - question.asked_at > USUAL_START)
        return cls(**(question.draft or {}))

    @property
    def has_text(self) -> bool:
        return bool(self.left or self.right)

    @property
    def version(self) -> str:
        """By which a page asks whether there is news. Empty while there has been none."""
        return "" if self == Draft() else fingerprint([repr(self)])

    @property
    def sides(self) -> tuple[Text, Text]:
        return Text(render_output(self.left), self.left), Text(render_output(self.right), self.right)


def turns_so_far(question: Question) -> list[Turn]:
    """Those that are answered, and then the one that is being written."""
    showing = question.follows.showing if question.follows else None
    answered = blind_turns(showing) if showing else []
    asked = Text(question.prompt.html[-1], question.prompt.turns[-1])
    return [*answered, Turn(asked, *Draft.of(question).sides, translation=None)]


def failure_of(question: Question) -> Question.Failure:
    """For one that is neither pending nor ready. A lost worker records nothing."""
    if question.failure:
        return Failure(question.failure)
    if question.state == Question.State.WAITING:
        return Failure.NO_WORKER
    if question.worked_at and question.due_at - question.worked_at < WORKER_LOST_AFTER / 10:
        return Failure.TOO_SLOW
    return Failure.INTERRUPTED


def what_went_wrong(question: Question) -> str:
    failure = failure_of(question)
    if failure in (*CHARGED_FAILURES, Failure.ERASED):
        return str(EXPLANATIONS[failure])
    free = _("This did not use one of today’s questions. You can ask again.")
    return f"{EXPLANATIONS[failure]} {free}"


def text_to_ask_again(question: Question) -> str:
    return "" if question.prompt.status == Prompt.Status.TAKEN_DOWN else question.prompt.turns[-1]


def latest_follow_up(showing: Showing) -> Question | None:
    return Question.objects.filter(follows__showing=showing).select_related("prompt").order_by("-pk").first()


def latest_answered(showing: Showing) -> Question | None:
    """The end of the conversation that went on from this battle, if one did."""
    answered = Question.objects.filter(state=Question.State.READY)
    latest = None
    following = answered.filter(follows__showing=showing).first()
    while following:
        latest = following
        following = answered.filter(follows=latest).first()
    return latest


def unjudged(voter: Voter) -> QuerySet[Question]:
    open_ones = voter.questions.filter(showing__state=Showing.State.OPEN)
    return open_ones.exclude(prompt__status=Prompt.Status.TAKEN_DOWN).select_related("prompt").order_by("-pk")


def questions_asked(voter: Voter) -> list[dict[str, Any]]:
    """For their copy of their own data. It names no model, as some may be unjudged."""
    return [
        {
            "asked_at": question.asked_at,
            "outcome": question.failure or question.state,
            "turns": question.prompt.turns,
            **_answers(question),
        }
        for question in voter.questions.select_related("prompt", "showing").order_by("pk")
    ]


def _answers(question: Question) -> dict[str, list[str]]:
    turns = blind_turns(question.showing) if question.showing else turns_so_far(question)
    return {"left": [turn.left.raw for turn in turns], "right": [turn.right.raw for turn in turns]}
