from celery import shared_task

from voting.ad_hoc.answering import answer_question
from voting.models import Question
from voting.rounds.places import expire_abandoned


@shared_task
def answer(question_id: int) -> None:
    answer_question(question_id)


@shared_task
def sweep_questions() -> None:
    """Find questions whose message to a worker was lost."""
    for question_id in Question.objects.filter(state=Question.State.WAITING).values_list("pk", flat=True):
        answer.delay(question_id)


@shared_task
def expire_showings() -> None:
    expire_abandoned()
