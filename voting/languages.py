"""Showing voters the prompt, the criterion and the page in their device's language."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponseBase
from django.middleware.locale import LocaleMiddleware
from django.utils import translation
from django.utils.translation.trans_real import parse_accept_lang_header

from battles.models import Translation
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
    if not accepted:
        return Translations()
    parts = accepted[0][0].split("-")
    tags = ["-".join(parts[:length]) for length in range(1, len(parts) + 1)]
    closest_first = Translation.objects.filter(language__in=tags).order_by("-language")
    dimension = showing.battle.dimension_id
    return Translations(
        closest_first.filter(prompt=showing.prompt_id).first(),
        closest_first.filter(dimension=dimension).first() if dimension else None,
    )
