"""Showing voters the prompt, the criterion and the page in their device's language."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.middleware.locale import LocaleMiddleware
from django.utils import translation
from django.utils.translation.trans_real import parse_accept_lang_header

from battles.models import Translation
from infra.statements import compiled
from voting.blind import hides_prompt
from voting.models import Showing

VOTERS_PATHS = ("/vote/", "/account/", "/accounts/", "/join/")


class VoterLocaleMiddleware(LocaleMiddleware):
    """Only the voters' pages are translated. The others stay English throughout, numbers included."""

    def process_request(self, request: HttpRequest) -> None:
        if request.path.startswith(VOTERS_PATHS):
            super().process_request(request)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if request.path.startswith(VOTERS_PATHS):
            response = super().process_response(request, response)
            translation.deactivate()
        return response


@dataclass(frozen=True)
class Translations:
    prompt: Translation | None = None
    criterion: Translation | None = None

    @property
    def machine_made(self) -> bool:
        return any(each and each.machine_made for each in (self.prompt, self.criterion))


def translations_for(request: HttpRequest, showing: Showing) -> Translations:
    """In the browser's first language only: someone who lists German second prefers an English original."""
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    # The query that reads a showing's texts also tells whether its prompt has any translation.
    if not accepted or not (getattr(showing, "translated", True) or showing.battle.dimension_id):
        return Translations()
    parts = accepted[0][0].split("-")[:3]
    tags = ["-".join(parts[:length]) for length in range(1, len(parts) + 1)]
    found = _closest_first(tags, showing.prompt_id, showing.battle.dimension_id)
    return Translations(
        next((each for each in found if each.prompt_id and not hides_prompt(showing)), None),
        next((each for each in found if each.dimension_id), None),
    )


@compiled
def _closest_first(tags: list[str], prompt_id: int, dimension_id: int | None) -> QuerySet[Translation]:
    wanted = Q(prompt=prompt_id) | (Q() if dimension_id is None else Q(dimension=dimension_id))
    return Translation.objects.filter(wanted, language__in=tags).order_by("-language")
