"""The frame around each view of a board: links to the other boards, and to its other views."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from battles.models import Round
from battles.visibility import public_rounds
from humaneval_ratings.combine.dimensions import combinable_rounds
from ratings import snapshots
from ratings.cards import any_has_cost
from ratings.pages.addresses import Shown
from ratings.pages.combining import combine_url
from ratings.pages.serving import asks_for_own_results
from ratings.snapshots import OwnResults
from rounds.protocol import protocol_of

VIEWS = {
    "leaderboard": gettext_lazy("Ranking"),
    "matrix": gettext_lazy("Win rates"),
    "compare": gettext_lazy("Compare"),
    "value": gettext_lazy("Price and size"),
    "trust": gettext_lazy("Trust checks"),
}


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    current: bool = False


def render_board(
    request: HttpRequest, view: str, shown: Shown, context: dict[str, object], **kept: str
) -> HttpResponse:
    """`kept` is what the address carries along to the same view of another board or snapshot."""
    views = dict(VIEWS)
    if view != "value" and not any_has_cost(model.model for model in shown.board.models):
        del views["value"]
    frame: dict[str, object] = {
        "shown": shown,
        "board": shown.board,
        "switches": _switches(shown, view, kept),
        "views": [Link(str(label), shown.url(name), name == view) for name, label in views.items()],
    }
    frame |= lasting_links(shown, view, **kept) | _about_round(shown)
    return render(request, f"ratings/{view}.html", frame | context)


def lasting_links(shown: Shown, view: str, /, **kept: str) -> dict[str, object]:
    return {
        "published": shown.published,
        "permalink": shown.permalink(view, **kept),
        "newest_url": shown.newest_url(view, **kept) if shown.pinned else None,
    }


def render_no_board(request: HttpRequest) -> HttpResponse:
    return render(request, "ratings/empty.html", {"own_results": asks_for_own_results(request)})


def _switches(shown: Shown, view: str, kept: dict[str, str]) -> dict[str, list[Link]]:
    boards, here = shown.published.boards, shown.board
    mains = [
        shown.other(snapshots.main_board([board for board in boards if board.round == name]) or here)
        for name in dict.fromkeys(board.round for board in boards)
    ]
    siblings = [shown.other(board) for board in boards if board.round == here.round]

    def links(dimensions: bool) -> list[Link]:
        chosen = (each for each in siblings if bool(each.board.dimension) == dimensions)
        return [Link(each.label, each.url(view, **kept), each.board is here) for each in chosen]

    rounds = [
        Link(each.round_label, each.url(view, **kept), each.board.round == here.round) for each in mains
    ]
    dimensions = links(True)
    switches = {
        _("Round"): rounds if len(rounds) > 1 else [],
        _("Overall") if dimensions else _("Category"): links(False) if len(siblings) > 1 else [],
        _("Dimension"): dimensions,
    }
    return {name: its for name, its in switches.items() if its}


def _about_round(shown: Shown) -> dict[str, object]:
    name, about = shown.board.round, dict[str, object]()
    if isinstance(shown.published, OwnResults):
        round_: Round | None = shown.published.round
    else:
        round_ = public_rounds().filter(name=name).first() if name else None
    if round_:
        criteria = {part.dimension: part.criterion for part in protocol_of(round_).parts}
        about["criterion"] = criteria.get(shown.board.dimension)
    if round_ and round_.is_public:
        about["protocol_url"] = reverse("round", args=[round_.token])
    if (name or "") in combinable_rounds(shown.published.leaderboard):
        about["combine_url"] = combine_url(name or "", snapshot=shown.query.get("snapshot", ""))
    return about
