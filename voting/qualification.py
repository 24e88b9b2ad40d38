"""Qualification: a set of gold tasks, served first, that a voter gets one attempt at."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from battles.models import Round
from voting.gold.serving import choose_gold_task, tasks_for_one_voter
from voting.models import Eligibility, QualityPolicy, Showing, Vote, Voter

Qualification = Voter.Qualification
VOTERS_CHECKED = 20


def is_qualified(voter: Voter) -> bool:
    return voter.qualification in (Qualification.PASSED, Qualification.EXEMPT)


def must_qualify(policy: QualityPolicy, round_: Round | None) -> bool:
    return policy.qualification_required or (round_ is not None and round_.qualification)


def record_answer(voter: Voter, right: bool, policy: QualityPolicy) -> None:
    """Change the voter, unsaved. The outcome waits for the last task, so that its timing tells nothing."""
    if voter.qualification != Qualification.PENDING:
        return
    voter.qualifying_answers += 1
    voter.qualifying_passes += right
    if voter.qualifying_answers >= policy.qualifying_tasks:
        voter.qualification = _outcome(voter.qualifying_passes, policy)


def settle_without_tasks(voter: Voter, policy: QualityPolicy) -> None:
    """No task is left for the voter. Those they skipped count as wrong, and earlier checks fill the rest.

    If that decides nothing, they wait for more tasks.
    """
    skipped = voter.showings.filter(qualifying=True, state=Showing.State.SKIPPED).count()
    wanted = max(policy.qualifying_tasks - voter.qualifying_answers - skipped, 0)
    earlier = voter.showings.filter(qualifying=False, state=Showing.State.VOTED, gold_task__flagged=False)
    checks = earlier.select_related("gold_task", "vote").order_by("-id")[:wanted]
    passes = voter.qualifying_passes + sum(
        check.gold_task.accepts(check.vote.winner) for check in checks if check.gold_task
    )
    unanswered = wanted - len(checks)
    if _outcome(passes, policy) == _outcome(passes + unanswered, policy):
        voter.qualification = _outcome(passes, policy)
        voter.save(update_fields=["qualification"])


def _outcome(passes: int, policy: QualityPolicy) -> Qualification:
    return Qualification.PASSED if passes >= policy.passes_needed else Qualification.FAILED


def shortage_of_tasks(policy: QualityPolicy, round_: Round | None = None) -> str | None:
    have = tasks_for_one_voter(round_, policy.qualifying_tasks)
    if have >= policy.qualifying_tasks:
        return None
    return (
        f"Qualification needs {policy.qualifying_tasks} gold tasks in service, and there are {have} "
        "that one voter can be given."
    )


def trouble_qualifying(round_: Round | None = None) -> str | None:
    """For staff. Tasks can go out of service, or be used up, after qualification is switched on."""
    policy = QualityPolicy.current()
    if not must_qualify(policy, round_):
        return None
    uncounted = Vote.objects.filter(eligibility=Eligibility.NOT_QUALIFIED, showing__round=round_)
    pending = Voter.objects.filter(
        qualification=Qualification.PENDING, pk__in=uncounted.values("showing__voter")
    )
    for voter in pending[:VOTERS_CHECKED]:
        if choose_gold_task(voter, round_, qualifying=True) is None:
            return "Some voters have run out of gold tasks, so their votes do not count. Add more tasks."
    return shortage_of_tasks(policy, round_)


def check_policy(policy: QualityPolicy) -> None:
    if policy.passes_needed > policy.qualifying_tasks:
        raise ValidationError("More passes are needed than there are qualifying tasks.")
    if policy.qualification_required and (shortage := shortage_of_tasks(policy)):
        raise ValidationError(shortage)


@transaction.atomic
def save_policy(policy: QualityPolicy) -> None:
    check_policy(policy)
    if policy.qualification_required and not QualityPolicy.current().qualification_required:
        counted = Vote.objects.filter(eligibility=Eligibility.ELIGIBLE).values("showing__voter")
        exempt(Voter.objects.filter(pk__in=counted, qualification=Qualification.PENDING))
    policy.save()


def exempt(voters: QuerySet[Voter]) -> int:
    return voters.exclude(qualification=Qualification.PASSED).update(qualification=Qualification.EXEMPT)


def allow_another_attempt(voters: QuerySet[Voter]) -> int:
    """Only staff can, and the voter gets tasks that they have not seen."""
    failed = voters.filter(qualification=Qualification.FAILED)
    return failed.update(qualification=Qualification.PENDING, qualifying_answers=0, qualifying_passes=0)
