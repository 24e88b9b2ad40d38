"""How the site works, for a general reader. Its figures are the live settings."""

from importlib.resources import files

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy, pgettext
from django.views.decorators.http import require_safe

from battles.visibility import running_rounds
from humaneval_ratings.leaderboard import expected_score
from ratings import snapshots
from ratings.rating import site_parameters
from ratings.snapshots import Published

# Only these reach the page. Nothing about vote quality belongs here.
PUBLIC_SETTINGS = (
    "PROVISIONAL_HOURS",
    "PROVISIONAL_VOTES",
    "PAIRING_CAP",
    "PUBLISH_HOUR",
    "WITHHOLD_TEXTS",
)
LEFT_OUT = {
    "provisional": gettext_lazy("From an account that was still new"),
    "not_qualified": gettext_lazy("From a voter who had not qualified"),
    "ad_hoc": gettext_lazy("On a voter's own question"),
    "own_prompt": gettext_lazy("On a prompt that the voter had offered"),
    "prompt_not_approved": gettext_lazy("On a prompt that was not approved"),
    "output_withdrawn": gettext_lazy("On an answer that had been taken out of play"),
    "not_blind": gettext_lazy("After the voter had learnt an author"),
    "round_closed": gettext_lazy("After the round had closed"),
    "no_place": gettext_lazy("On a battle that already had all its votes"),
    "zero_weight": gettext_lazy("Given a weight of 0"),
}
EXAMPLE_LEADS = (0, 25, 50, 100, 200, 400)


@require_safe
def methodology(request: HttpRequest) -> HttpResponse:
    published = snapshots.current()
    parameters = site_parameters()
    hours = settings.ARENA_PROVISIONAL_HOURS
    units = {
        "vote": pgettext("redrawn", "votes"),
        "battle": pgettext("redrawn", "battles"),
        "prompt": pgettext("redrawn", "prompts"),
        "voter": pgettext("redrawn", "voters"),
    }
    context = {
        "rules": {name.lower(): getattr(settings, f"ARENA_{name}") for name in PUBLIC_SETTINGS},
        # A plural rule takes whole numbers, and part of an hour reads like several.
        "hours_counted": 2 if hours % 1 else int(hours),
        "parameters": parameters,
        "units": units[parameters.resample],
        "published": published,
        "left_out": left_out_by_reason(published) if published else [],
        "leads": [(lead, expected_score(lead)) for lead in EXAMPLE_LEADS],
        "sealed": running_rounds().only("name", "token"),
    }
    return render(request, "ratings/methodology.html", context)


def left_out_by_reason(published: Published) -> list[tuple[str, int]]:
    return [
        (str(LEFT_OUT.get(reason, reason)), count) for reason, count in published.manifest.left_out.items()
    ]


@require_safe
def full_method(request: HttpRequest) -> HttpResponse:
    text = files("humaneval_ratings").joinpath("methodology.md").read_bytes()
    return HttpResponse(text, content_type="text/plain; charset=utf-8")
