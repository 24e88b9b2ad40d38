"""Taking a voter's own prompt or follow-up, stopping it, and offering it to the curators."""

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from battles.generation.missing import reachable_models
from battles.importing.prompts import DEFAULT_CATEGORY
from battles.models import Category, Contestant, Modality, Output, Prompt, PromptSet
from battles.staging.adding import row_named
from battles.takedowns import hold_off_takedowns, is_taken_down
from battles.texts import MAX_TURNS
from battles.tokens import new_token
from battles.visibility import released_models
from infra.locks import job_lock
from voting.ad_hoc.conversations import Draft
from voting.ad_hoc.quotas import why_none_left
from voting.models import Question, Showing, Voter
from voting.voters import held

OFFERED_SET = "offered by voters"


class Refused(Exception):
    """Its text is for the voter."""


def ad_hoc_models() -> QuerySet[Contestant]:
    return reachable_models().filter(answers_ad_hoc=True, produces=Modality.TEXT) & released_models()


def is_available() -> bool:
    allowed = settings.ARENA_AD_HOC_PER_VOTER and settings.ARENA_AD_HOC_PER_SITE
    return bool(allowed) and ad_hoc_models().count() >= 2


def why_closed(voter: Voter) -> str | None:
    if not is_available():
        return _("This arena does not take voters' own questions at the moment.")
    return why_none_left(voter)


def pending_question(voter: Voter) -> Question | None:
    latest = voter.questions.order_by("-pk").first()
    return latest if latest and latest.is_pending else None


def why_no_follow_up(showing: Showing) -> str | None:
    if showing.state != Showing.State.OPEN:
        return _("This conversation has moved on or ended, so your follow-up was not sent.")
    if len(showing.prompt.turns) >= MAX_TURNS:
        return _("This conversation is as long as it can be. You can still vote.")
    in_play = Output.objects.filter(
        pk__in=[showing.battle.output_a_id, showing.battle.output_b_id],
        status=Output.Status.READY,
        contestant__in=ad_hoc_models(),
    )
    if in_play.count() < 2:
        return _("This conversation cannot go on. You can still vote.")
    return None


def ask(voter: Voter, text: str, follows: Question | None = None) -> Question:
    """Raises Refused. The same text again, as after a double click, gets the same question."""
    earlier_turns = follows.prompt.turns if follows else []
    prompt = Prompt(turns=[*earlier_turns, text], origin=Prompt.Origin.AD_HOC, author=voter.user)
    prompt.derive()
    with job_lock("ad-hoc-quota", wait=True), held(voter):
        hold_off_takedowns()
        if voter.user_id is None or is_taken_down(prompt):  # the first, if they have just deleted the account
            raise Refused(_("This question cannot be asked here."))
        if pending := pending_question(voter):
            if pending.follows == follows and pending.prompt.turns == prompt.turns:
                return pending
            raise Refused(_("Your last question is still being answered. Send this one after it."))
        question = Question(voter=voter, by_guest=voter.is_guest, prompt=prompt, follows=follows)
        if follows:
            answered = follows.follow_ups.filter(state=Question.State.READY).first()
            if answered and answered.prompt.turns == prompt.turns:
                return answered
            _keep_sides(question, Showing.objects.get(question=follows))
        if reason := why_closed(voter):
            raise Refused(reason)
        prompt.category = _text_category()
        Prompt.objects.bulk_create([prompt])
        question.save()
        return question


def _keep_sides(follow_up: Question, earlier: Showing) -> None:
    if reason := why_no_follow_up(earlier):
        raise Refused(reason)
    left, right = earlier.outputs
    follow_up.left_model_id = left.contestant_id
    follow_up.right_model_id = right.contestant_id


def stop(question: Question) -> None:
    """Its worker notices within a second, and drops the calls. What has been shown stays."""
    with held(question.voter):
        question = Question.objects.select_for_update().get(pk=question.pk)
        if not question.is_pending:
            return
        question.state = Question.State.FAILED
        question.failure = Question.Failure.CANCELLED
        if Draft.of(question).has_text:
            question.failure = Question.Failure.STOPPED
        question.save(update_fields=["state", "failure"])


def offer(question: Question) -> None:
    """The curators get a copy of its first turn, once. Follow-ups, outputs and the vote stay private."""
    with held(question.voter):
        if is_taken_down(question.prompt):
            return
        if Question.objects.filter(pk=question.pk, offered_at=None).update(offered_at=timezone.now()):
            Prompt.objects.create(
                turns=question.prompt.turns[:1],
                category=question.prompt.category,
                prompt_set=row_named(PromptSet, OFFERED_SET),
                key=new_token(),  # two voters may offer the same text
                status=Prompt.Status.SUBMITTED,
                author=question.voter.user,
            )


def _text_category() -> Category:
    general = row_named(Category, DEFAULT_CATEGORY)
    if general.modality == Modality.TEXT:
        return general
    return row_named(Category, f"{DEFAULT_CATEGORY} text")
