"""The page on which readers weigh a round's dimensions. It reads nothing but the published leaderboard."""

import shlex
from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from humaneval_ratings.combine import Combination, combine
from humaneval_ratings.combine.dimensions import Dimensions, combinable_rounds, round_dimensions
from humaneval_ratings.combine.overall import OverallFit
from humaneval_ratings.combine.scores import CombinedModel
from humaneval_ratings.combine.weights import parse_weights
from humaneval_ratings.errors import InputError
from humaneval_ratings.leaderboard import CENTRE, Estimate
from humaneval_ratings.records import LEADERBOARD_FILE
from ratings import notation
from ratings.pages.addresses import asked_snapshot, page_url
from ratings.pages.serving import public_page
from ratings.tables import Axis, Mark, board_query, mark

WEIGHT_PREFIX = "w."


@dataclass(frozen=True)
class Row:
    model: CombinedModel
    combined: Mark | None
    profile: list[Mark | None]

    @property
    def marks(self) -> list[Mark]:
        return [self.combined] if self.combined else []


@public_page
def combine_page(request: HttpRequest) -> HttpResponse:
    published, pinned = asked_snapshot(request)
    rounds = combinable_rounds(published.leaderboard) if published else []
    if published is None or not rounds:
        return render(request, "ratings/combine.html", status=404 if "round" in request.GET else 200)
    try:
        dimensions = round_dimensions(published.leaderboard, request.GET.get("round", rounds[0]))
    except InputError as error:
        raise Http404(error) from None
    name, styled = dimensions.round or "", request.GET.get("ratings") == "style-controlled"
    snapshot = published.name if pinned else ""
    typed = [
        (key.removeprefix(WEIGHT_PREFIX), text)
        for key, texts in request.GET.lists()
        for text in texts
        if key.startswith(WEIGHT_PREFIX)
    ]
    context: dict[str, object] = {
        "published": published,
        "round": name,
        "rounds": [(each, combine_url(each, snapshot=snapshot)) for each in rounds],
        "snapshot": snapshot,
        "permalink": combine_url(name, dict(typed), styled=styled, snapshot=published.name),
        "newest_url": combine_url(name, dict(typed), styled=styled) if pinned else None,
        "styled": styled,
        "has_style": any(board.style_coefficients for board in dimensions.boards.values()),
        "fields": [
            (dimension, dict(typed).get(dimension, "0" if typed else "1")) for dimension in dimensions.boards
        ],
    }
    try:
        weights = parse_weights(typed)
        combination = combine(published.leaderboard, name, weights, style_controlled=styled)
    except InputError as error:
        return render(request, "ratings/combine.html", context | {"error": str(error)}, status=400)
    context |= _results(combination, dimensions, snapshot) | {"command": _command(name, weights, styled)}
    return render(request, "ratings/combine.html", context)


def combine_url(
    round_name: str, weights: dict[str, str] | None = None, *, styled: bool = False, snapshot: str = ""
) -> str:
    query = {"round": round_name} | {WEIGHT_PREFIX + name: text for name, text in (weights or {}).items()}
    if styled:
        query["ratings"] = "style-controlled"
    if snapshot:
        query["snapshot"] = snapshot
    return f"{reverse('combine')}?{urlencode(query)}"


def _command(round_name: str, weights: dict[str, float], styled: bool) -> str:
    options = [f"--weight={name}={repr(weight).removesuffix('.0')}" for name, weight in weights.items()]
    options += ["--style-controlled"] * styled
    return shlex.join(["humaneval-ratings", "combine", LEADERBOARD_FILE, f"--round={round_name}", *options])


def _results(combination: Combination, dimensions: Dimensions, snapshot: str) -> dict[str, object]:
    axis = Axis.around((model.combined for model in combination.models), CENTRE)
    profile_axis = Axis.around(
        (each for model in combination.models for each in model.profile.values()), CENTRE
    )
    columns = [
        (
            each.name,
            notation.percent(each.weight, 1),
            page_url("leaderboard", **board_query(dimensions.boards[each.name]), snapshot=snapshot),
        )
        for each in combination.dimensions
    ]
    rows = [
        Row(
            model,
            _drawn(model.combined, axis, separated=bool(model.separated)),
            [_drawn(model.profile.get(name), profile_axis) for name in dimensions.boards],
        )
        for model in combination.models
    ]
    results = {
        "combination": combination,
        "rows": rows,
        "columns": columns,
        "axis": axis,
        "centre": profile_axis.place(CENTRE),
    }
    if isinstance(fit := combination.overall, OverallFit):
        fitted = {each.name: f"{100 * each.weight:g}" for each in fit.weights}
        url = combine_url(
            combination.round or "", fitted, styled=combination.style_controlled, snapshot=snapshot
        )
        results |= {
            "fit": fit,
            "fitted_url": url,
            "trials": [(_("Fitted"), fit.left_out), (pgettext("weights", "Equal"), fit.equal_weights)],
        }
    return results


def _drawn(estimate: Estimate | None, axis: Axis, *, separated: bool = False) -> Mark | None:
    return mark(estimate, axis, separated=separated) if estimate else None
