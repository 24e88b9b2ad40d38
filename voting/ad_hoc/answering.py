"""Turning a question into a battle. The worker stores a draft as the models write, and the page polls it."""

import time
from concurrent.futures import ThreadPoolExecutor

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from battles.models import Battle, Contestant, Output
from battles.pool import record_entry
from battles.takedowns import hold_off_takedowns, is_taken_down, store_outputs
from voting.ad_hoc.asking import ad_hoc_models
from voting.ad_hoc.conversations import Draft, failure_of
from voting.ad_hoc.in_step import InStep
from voting.ad_hoc.lineup import MOST_MODELS, Lineup, NoPair, draw_models
from voting.ad_hoc.writers import Writer
from voting.models import Question, Showing, Side
from voting.models.questions import UNFINISHED, pending
from voting.showings import close
from voting.voters import held

State = Question.State
Failure = Question.Failure
LOOK_SECONDS = 0.05
STORE_SECONDS = 0.25  # at most this often, as each one takes SQLite's write lock
SIGN_OF_LIFE_SECONDS = 1  # which also finds that the voter has stopped


def answer_question(question_id: int) -> None:
    this = Question.objects.filter(pk=question_id)
    if not this.filter(pending(), state=State.WAITING).update(
        state=State.ANSWERING, worked_at=timezone.now()
    ):
        _give_up(this)
        return
    question = this.select_related("prompt__category", "voter", "follows__showing").get()
    failure = Failure.INTERRUPTED
    try:
        _answer(question)
    except NoPair as ending:
        failure = ending.failure
    finally:
        this.filter(state=State.ANSWERING).update(state=State.FAILED, failure=failure, draft=None)


def give_up_lost_questions() -> int:
    """Those that no worker began in time, or whose worker died."""
    return _give_up(Question.objects.all())


def _give_up(questions: QuerySet[Question]) -> int:
    lost = questions.filter(~pending(), state__in=UNFINISHED)
    return sum(
        lost.filter(pk=question.pk).update(state=State.FAILED, failure=failure_of(question), draft=None)
        for question in list(lost)
    )


def _answer(question: Question) -> None:
    if is_taken_down(question.prompt):
        raise NoPair(Failure.ERASED)
    earlier = {output.contestant_id: output for output in _earlier_outputs(question)}
    with ThreadPoolExecutor(MOST_MODELS) as threads:
        lineup = Lineup(
            _models(question), lambda model: Writer(question, model, threads, earlier.get(model.pk))
        )
        try:
            left, right = _follow(question, lineup)
        finally:
            lineup.call_off()
        if failure := _show(question, left, right):
            raise NoPair(failure)


def _models(question: Question) -> list[Contestant]:
    """A conversation keeps its two models and their sides."""
    if question.follows is None:
        return draw_models(ad_hoc_models())
    willing = ad_hoc_models().in_bulk()
    return [willing[pk] for pk in (question.left_model_id, question.right_model_id) if pk in willing]


def _earlier_outputs(question: Question) -> tuple[Output, ...]:
    if question.follows and question.follows.showing:
        return question.follows.showing.outputs
    return ()


def _follow(question: Question, lineup: Lineup) -> tuple[Output, Output]:
    """Keep the draft up to date until both answers are whole. Raises NoPair."""
    in_step = InStep()
    pair = None
    stored = Draft()
    stored_at = time.monotonic()
    while True:
        lineup.look()
        now = time.monotonic()
        if lineup.pair != pair:
            pair = lineup.pair
            in_step.start_again()
        seconds_left = (question.due_at - timezone.now()).total_seconds()
        if pair:
            left, right = pair
            may_end = in_step.advance(left, right, now) or seconds_left < SIGN_OF_LIFE_SECONDS
            if may_end and left.output and right.output:
                return left.output, right.output
        if seconds_left <= 0:
            raise NoPair(Failure.NO_WORKER if lineup.is_queued else Failure.TOO_SLOW)
        draft = Draft(*in_step.shown, lineup.is_waiting, in_step.has_started_again, lineup.is_queued)
        if now - stored_at >= (SIGN_OF_LIFE_SECONDS if draft == stored else STORE_SECONDS):
            if not _store_draft(question, draft, pair):
                raise NoPair(Failure.INTERRUPTED)  # unless it has ended already, as when the voter stops
            stored = draft
            stored_at = now
        time.sleep(LOOK_SECONDS)


@transaction.atomic
def _store_draft(question: Question, draft: Draft, pair: tuple[Writer, Writer] | None) -> bool:
    if _has_lost_a_text(question):
        raise NoPair(Failure.ERASED)
    fields: dict[str, object] = {"worked_at": timezone.now(), "draft": vars(draft)}
    if pair:
        fields |= {"left_model": pair[0].model, "right_model": pair[1].model}
    return bool(Question.objects.filter(pk=question.pk, state=State.ANSWERING).update(**fields))


def _has_lost_a_text(question: Question) -> bool:
    """Since the worker read it. The answer holds until the transaction ends."""
    hold_off_takedowns()
    earlier = Output.objects.filter(pk__in=[output.pk for output in _earlier_outputs(question)])
    return is_taken_down(question.prompt) or earlier.exclude(status=Output.Status.READY).exists()


def _show(question: Question, left: Output, right: Output) -> Question.Failure | None:
    """Make the battle, or say why there is none."""
    this = Question.objects.filter(pending(), pk=question.pk)
    with held(question.voter):  # as is every vote, and the voter's Stop
        if not this.exists():
            return Failure.TOO_SLOW
        if question.follows and _has_lost_a_text(question):
            return Failure.ERASED
        replaced = question.follows and question.follows.showing
        if replaced and not Showing.objects.filter(pk=replaced.pk, state=Showing.State.OPEN).exists():
            return Failure.OVERTAKEN
        # In the models' order, so that the battle does not say which was on the left.
        a, b = sorted((left, right), key=lambda output: output.contestant_id)
        if store_outputs([a, b]):  # the question was erased while the models wrote
            return Failure.ERASED
        if replaced:
            close(replaced, Showing.State.WITHDRAWN)
        battle = Battle.objects.create(prompt=question.prompt, output_a=a, output_b=b)
        record_entry([a.contestant_id, b.contestant_id])
        showing = question.voter.showings.create(
            battle=battle, prompt=question.prompt, left=Side.A if left is a else Side.B, ad_hoc=True
        )
        Question.objects.filter(pk=question.pk).update(
            state=State.READY,
            failure="",
            showing=showing,
            draft=None,
            left_model=left.contestant,
            right_model=right.contestant,
        )
    return None
