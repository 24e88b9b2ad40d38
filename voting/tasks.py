from celery import shared_task

from battles.job_runs import Job, recorded_run
from voting.ad_hoc.answering import answer_question, give_up_lost_questions
from voting.models import Question
from voting.rounds.places import expire_abandoned


@shared_task
def answer(question_id: int) -> None:
    with recorded_run(Job.ANSWER):
        answer_question(question_id)


@shared_task
def sweep_questions() -> None:
    """Find questions whose message to a worker was lost, and end those that are past help."""
    with recorded_run(Job.SWEEP_QUESTIONS) as run:
        given_up = give_up_lost_questions()
        waiting = Question.objects.filter(state=Question.State.WAITING).values_list("pk", flat=True)
        run.did_work = bool(given_up or waiting)
        for question_id in waiting:
            answer.delay(question_id)


@shared_task
def expire_showings() -> None:
    with recorded_run(Job.EXPIRE_SHOWINGS) as run:
        run.did_work = expire_abandoned() > 0
