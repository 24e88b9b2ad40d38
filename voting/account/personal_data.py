"""What the site holds about a voter. Every vote is treated alike, so none can be told to be gold."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from battles.models import Prompt
from battles.takedowns import forget_prompt
from infra.turns import turn
from voting.ad_hoc.conversations import questions_asked
from voting.casting import reveals
from voting.models import Comment, Participant, Report, Voter


def personal_data(user: User, voter: Voter) -> dict[str, Any]:
    prompts = dict(Prompt.objects.filter(pk__in=voter.showings.values("prompt")).values_list("id", "turns"))
    comments = dict(Comment.objects.filter(vote__showing__voter=voter).values_list("vote", "text"))
    votes = [
        {
            "cast_at": each.vote.cast_at,
            "seconds_to_vote": each.vote.time_to_vote.total_seconds(),
            "prompt": prompts[each.vote.showing.prompt_id],
            "left_model": each.left,
            "right_model": each.right,
            "choice": each.choice.value,
            "reasons": each.vote.reasons or [],
            "comment": comments.get(each.vote.pk, ""),
        }
        for each in reveals(voter.showings.all())
    ]
    return {
        "account": {"username": user.username, "email": user.email, "joined_at": user.date_joined},
        "consented_at": voter.consented_at,
        "agreements": list(voter.agreements.order_by("id").values("agreed_at", "words")),
        "invitations": list(voter.participations.values("joined_at", "label", "votes")),
        "votes": votes,
        "prompts_typed": list(Prompt.objects.filter(author=user).values("created_at", "turns")),
        "questions": questions_asked(voter),
        "reports": list(Report.objects.filter(showing__voter=voter).values("created_at", "kind", "note")),
    }


def delete_account(user: User) -> None:
    """Their own questions, which may be many, go first and in turns. The account goes last."""
    forget_questions(user)
    with turn():
        user.delete()


def forget_questions(user: User) -> None:
    for prompt in list(_prompts_to_forget(user).filter(origin=Prompt.Origin.AD_HOC)):
        with turn():
            forget_prompt(prompt)


def erase_what_they_typed(instance: User, **signal: Any) -> None:
    """Runs before any account is deleted. The votes stay, under a token that no longer leads to anyone.

    A prompt that they offered stays too, once curators have approved it or it has been put to a vote.
    """
    user = instance
    list(Voter.objects.select_for_update(no_key=True).filter(user=user))  # their requests under way end first
    for prompt in _prompts_to_forget(user):
        forget_prompt(prompt)
    Report.objects.filter(showing__voter__user=user).update(note="")
    Comment.objects.filter(vote__showing__voter__user=user).delete()
    Participant.objects.filter(voter__user=user).update(label="")


def _prompts_to_forget(user: User) -> QuerySet[Prompt]:
    in_use = Q(status=Prompt.Status.APPROVED) | Q(battles__isnull=False)
    accepted = Prompt.objects.filter(in_use, author=user, origin=Prompt.Origin.CURATED)
    theirs = Prompt.objects.filter(author=user).exclude(status=Prompt.Status.TAKEN_DOWN)
    return theirs.exclude(pk__in=accepted)
