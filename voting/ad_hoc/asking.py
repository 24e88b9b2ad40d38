"""Taking a voter's own prompt within the day's quotas, and offering it to the curators."""

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from battles.generation.missing import reachable_models
from battles.importing.prompts import DEFAULT_CATEGORY
from battles.models import Category, Contestant, Modality, Prompt, PromptSet
from battles.takedowns import is_taken_down
from battles.tokens import new_token
from battles.visibility import released_models
from infra.clock import latest_believable
from infra.locks import job_lock
from voting.models import Question, Voter
from voting.voters import held

OFFERED_SET = "offered by voters"


class Refused(Exception):
    """Its text is for the voter."""


def ad_hoc_models() -> QuerySet[Contestant]:
    return reachable_models().filter(answers_ad_hoc=True, produces=Modality.TEXT) & released_models()


def is_available() -> bool:
    allowed = settings.ARENA_AD_HOC_PER_VOTER and settings.ARENA_AD_HOC_PER_SITE
    return bool(allowed) and ad_hoc_models().count() >= 2


def questions_left(voter: Voter) -> int:
    return max(settings.ARENA_AD_HOC_PER_VOTER - _asked_today().filter(voter=voter).count(), 0)


def why_closed(voter: Voter) -> str | None:
    if not is_available():
        return _("This arena does not take voters' own questions at the moment.")
    if not questions_left(voter):
        return _("You have used today's questions. You get new ones at midnight UTC.")
    if _asked_today().count() >= settings.ARENA_AD_HOC_PER_SITE:
        return _("The arena has used today's questions. It gets new ones at midnight UTC.")
    return None


def pending_question(voter: Voter) -> Question | None:
    latest = voter.questions.order_by("-pk").first()
    return latest if latest and latest.is_pending else None


def ask(voter: Voter, text: str) -> Question:
    """Raises Refused. A question that fails still counts, as its calls may have been paid for."""
    prompt = Prompt(turns=[text], origin=Prompt.Origin.AD_HOC, author=voter.user)
    prompt.derive()
    with job_lock("ad-hoc-quota", wait=True), held(voter):
        if voter.user_id is None or is_taken_down(prompt):  # the first, if they have just deleted the account
            raise Refused(_("This question cannot be asked here."))
        if pending := pending_question(voter):
            if pending.prompt.turns == [text]:  # a double click
                return pending
            raise Refused(_("Your last question is still being answered. Send this one after it."))
        if reason := why_closed(voter):
            raise Refused(reason)
        prompt.category = _text_category()
        Prompt.objects.bulk_create([prompt])
        return voter.questions.create(prompt=prompt)


def offer(question: Question) -> None:
    """The curators get a copy, once. The ad hoc prompt, its outputs and its vote stay private."""
    with held(question.voter):
        if is_taken_down(question.prompt):
            return
        if Question.objects.filter(pk=question.pk, offered_at=None).update(offered_at=timezone.now()):
            Prompt.objects.create(
                turns=question.prompt.turns,
                category=question.prompt.category,
                prompt_set=PromptSet.objects.get_or_create(name=OFFERED_SET)[0],
                key=new_token(),  # two voters may offer the same text
                status=Prompt.Status.SUBMITTED,
                author=question.voter.user,
            )


def _asked_today() -> QuerySet[Question]:
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return Question.objects.filter(asked_at__range=(midnight, latest_believable()))


def _text_category() -> Category:
    general = Category.objects.get_or_create(name=DEFAULT_CATEGORY)[0]
    if general.modality == Modality.TEXT:
        return general
    return Category.objects.get_or_create(name=f"{DEFAULT_CATEGORY} text")[0]
