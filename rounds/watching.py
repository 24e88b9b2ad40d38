"""Every sweep ends the contests that are decided, and closes the rounds that are done."""

import logging
from collections.abc import Callable
from contextlib import suppress
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Count, Max
from django.urls import reverse
from django.utils import timezone

from battles.models import Battle, Round
from infra.site_address import full_link
from rounds.closing import settle_places, stop_voting
from rounds.contests import Contest, contests_of
from rounds.progress import verdict_in_words
from rounds.protocol import closing_of
from rounds.stuck import stuck_battles, unfinished_battles
from voting.quality.applying import Weighing
from voting.rounds.places import Place, expire_abandoned, mark_battles

logger = logging.getLogger(__name__)
Weigh = Callable[[Round], Weighing]


def watch_rounds(weigh: Weigh) -> None:
    for round_ in Round.objects.filter(state=Round.State.OPEN):
        if not round_.takes_votes:  # its time to close has come
            _close(round_)
        elif round_.closes_when_done:
            _watch(round_, weigh)


def _watch(round_: Round, weigh: Weigh) -> None:
    """Weighing is slow, so it waits until the unweighed votes would end something."""
    expire_abandoned(round_)
    stuck = _pass_over_stuck(round_)
    newly_decided = any(each.decided and not each.stopped for each in contests_of(round_))
    if not (newly_decided or _is_done(round_, stuck)):
        return
    state = _state_of(round_)
    if state != round_.weighed_as:
        weighing = weigh(round_)
        if not round_.is_public:
            weighing.store_private(round_)
        settle_places(round_, weighing.weight_of, weighing.vacated)
        stuck = _pass_over_stuck(round_)
        for contest in contests_of(round_, weighing.weight_of):
            _stop_or_resume(contest)
        Round.objects.filter(pk=round_.pk).update(weighed_as=state)
    if _is_done(round_, stuck):
        _close(round_)


def _state_of(round_: Round) -> str:
    """It changes whenever a weighing could find anything new."""
    counted = round_.showings.filter(place=Place.COUNTED).aggregate(votes=Count("pk"), last=Max("vote"))
    passed_over = round_.battles.filter(passed_over=True).count()
    return f"{counted['votes']} {counted['last']} {passed_over} {timezone.now().date()}"


def _stop_or_resume(contest: Contest) -> None:
    """A contest goes on if later weights undo its crossing."""
    if contest.decided == contest.stopped:
        return
    mark_battles(Battle.objects.all(), contest.battle_ids, not_needed=contest.decided)


def _is_done(round_: Round, stuck: set[int]) -> bool:
    return stuck.issuperset(unfinished_battles(round_).values_list("pk", flat=True)[: len(stuck) + 1])


def _pass_over_stuck(round_: Round) -> set[int]:
    """Only a contest needs that on the record. Elsewhere a stuck battle may still find a voter."""
    stuck = stuck_battles(round_)
    if round_.stops_early:
        mark_battles(unfinished_battles(round_), stuck, passed_over=True)
    return stuck


@transaction.atomic
def _close(round_: Round) -> None:
    stop_voting(round_)
    Round.objects.filter(pk=round_.pk).update(mail_due=bool(settings.EMAIL_URL))


def mail_organisers() -> None:
    """Of the rounds that closed by themselves. If the mail server is down, the next sweep tries again."""
    for round_ in Round.objects.filter(mail_due=True, state=Round.State.CLOSED):
        organisers = round_.first.organisers.filter(is_active=True, is_staff=True).exclude(email="")
        subject = f"[{settings.ARENA_NAME}] {round_} has closed"
        text = _closing_mail(round_)
        try:
            for organiser in organisers:
                with suppress(SMTPRecipientsRefused):  # trying again would not help
                    send_mail(subject, text, None, [organiser.email])
        except OSError as error:
            logger.error("The organisers of a closed round could not be mailed: %s", error)
            return
        Round.objects.filter(pk=round_.pk).update(mail_due=False)


def _closing_mail(round_: Round) -> str:
    closing = closing_of(round_)
    assert closing is not None  # it is stored with the state
    lines = [f"{round_} has closed by itself, with {closing.votes_counted:,} votes counted.", ""]
    lines += [verdict_in_words(verdict) for verdict in closing.verdicts]
    return "\n".join([*lines, "", full_link(reverse("admin:run_round", args=[round_.pk]))])
