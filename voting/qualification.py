"""Qualification: a set of gold tasks, served first, that a voter gets one attempt at."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from battles.models import Round
from voting.gold.serving import servable_tasks
from voting.models import Eligibility, QualityPolicy, Showing, Vote, Voter

Qualification = Voter.Qualification


def is_qualified(voter: Voter) -> bool:
    return voter.qualification in (Qualification.PASSED, Qualification.EXEMPT)


def must_qualify(policy: QualityPolicy, round_: Round | None) -> bool:
    return policy.qualification_required or (round_ is not None and round_.qualification)


def record_answer(voter: Voter, right: bool, policy: QualityPolicy) -> None:
    """Change the voter, unsaved. The verdict waits for the last task, so that its timing tells nothing."""
    if voter.qualification != Qualification.PENDING:
        return
    voter.qualifying_answers += 1
    voter.qualifying_passes += right
    if voter.qualifying_answers >= policy.qualifying_tasks:
        _give_verdict(voter, policy)


def settle_without_tasks(voter: Voter, policy: QualityPolicy) -> None:
    """No task is left to take the place of those that the voter skipped, so they count as wrong."""
    skipped = voter.showings.filter(qualifying=True, state=Showing.State.SKIPPED).count()
    if voter.qualifying_answers + skipped >= policy.qualifying_tasks:
        _give_verdict(voter, policy)
        voter.save(update_fields=["qualification"])


def _give_verdict(voter: Voter, policy: QualityPolicy) -> None:
    passed = voter.qualifying_passes >= policy.passes_needed
    voter.qualification = Qualification.PASSED if passed else Qualification.FAILED


def shortage_of_tasks(policy: QualityPolicy, round_: Round | None = None) -> str | None:
    have = servable_tasks(round_, qualifying=True).count()
    if have >= policy.qualifying_tasks:
        return None
    return f"Qualification needs {policy.qualifying_tasks} gold tasks in service, and there are {have}."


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
