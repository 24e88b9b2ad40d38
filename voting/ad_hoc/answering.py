"""Turning a question into a battle. Nothing is stored or shown until both answers are in."""

import logging
import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.db import connection, transaction
from django.utils import timezone

from battles.generation.allowance import Allowance
from battles.generation.answers import make_output
from battles.generation.failures import CallFailed, Halted
from battles.models import Battle, Contestant, GenerationSettings, Output, Prompt
from battles.pool import record_entry
from battles.takedowns import is_taken_down, store_outputs
from voting.ad_hoc.asking import ad_hoc_models
from voting.models import Question, Side

logger = logging.getLogger(__name__)
MOST_MODELS = 4  # two, and two more to stand in


def answer_question(question_id: int) -> None:
    this = Question.objects.filter(pk=question_id)
    if not this.filter(state=Question.State.WAITING).update(state=Question.State.ANSWERING):
        return
    question = this.select_related("prompt__category").get()
    try:
        if not is_taken_down(question.prompt) and (pair := _two_outputs(question)):
            _show(question, pair)
    finally:
        this.filter(state=Question.State.ANSWERING).update(state=Question.State.FAILED)


def _two_outputs(question: Question) -> list[Output] | None:
    allowance = Allowance((question.due_at - timezone.now()).total_seconds())
    models = list(ad_hoc_models())
    untried = secrets.SystemRandom().sample(models, min(len(models), MOST_MODELS))
    attempt = partial(_usable_output, question.prompt, GenerationSettings.default(), allowance)
    by_text: dict[str, Output] = {}
    with ThreadPoolExecutor(2) as threads:
        while 0 < (needed := 2 - len(by_text)) <= len(untried):
            drawn, untried = untried[:needed], untried[needed:]
            for output in filter(None, threads.map(attempt, drawn)):
                by_text.setdefault(output.fingerprint, output)
    return list(by_text.values()) if len(by_text) == 2 else None


def _usable_output(
    prompt: Prompt, settings: GenerationSettings, allowance: Allowance, contestant: Contestant
) -> Output | None:
    try:
        output = make_output(prompt, contestant, settings, allowance, urgent=True)
    except (CallFailed, Halted) as failure:
        logger.warning("%s did not answer an ad hoc prompt: %s", contestant, failure)
        return None
    finally:
        connection.close()
    return output if output.status == Output.Status.READY else None


@transaction.atomic
def _show(question: Question, pair: list[Output]) -> None:
    if store_outputs(pair):  # the question was erased while the models wrote
        return
    a, b = sorted(pair, key=lambda output: output.pk)
    battle = Battle.objects.create(prompt=question.prompt, output_a=a, output_b=b)
    record_entry([a.contestant_id, b.contestant_id])
    question.showing = question.voter.showings.create(
        battle=battle, prompt=question.prompt, left=secrets.choice(Side.values), ad_hoc=True
    )
    question.state = Question.State.READY
    question.save(update_fields=["showing", "state"])
