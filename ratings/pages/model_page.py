"""Everything that is public about one model."""

from dataclasses import dataclass
from itertools import groupby
from urllib.parse import quote_plus

from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from battles.models import Battle, GenerationSettings, Output, Prompt, Round
from battles.visibility import public_models, public_rounds, running_rounds
from humaneval_ratings.leaderboard import CENTRE, Board, RatedModel
from ratings.ledger import ledger
from ratings.pages.addresses import BOARD_PARTS, Shown, asked_board, boards_holding, page_url
from ratings.pages.boards import about
from ratings.pages.breakdown import battles_url, breakdown
from ratings.pages.charts import chart, series
from ratings.pages.csv_files import RATED_COLUMNS, csv_file, rated_cells, wants_csv
from ratings.pages.meetings import Meeting
from ratings.pages.model_verdicts import verdicts_in_words
from ratings.pages.navigation import lasting_links
from ratings.pages.serving import AddressError, public_page
from ratings.snapshots import Published, key_of, rated_on
from ratings.tables import Axis, Line, axis_for
from ratings.tallies import Tally, tallies_on
from ratings.timelines import model_timeline

STYLE_MEASURES = (
    gettext_lazy("Length"),
    gettext_lazy("Density of formatting"),
    gettext_lazy("List items"),
    gettext_lazy("Headings"),
)


@dataclass(frozen=True)
class BoardLine:
    shown: Shown
    url: str
    line: Line


@dataclass(frozen=True)
class Profile:
    """A model on all the boards of one round, on one axis."""

    axis: Axis
    board_lines: list[BoardLine]

    @property
    def styled(self) -> bool:
        return any(each.line.styled for each in self.board_lines)

    @property
    def has_dimensions(self) -> bool:
        return any(each.shown.board.dimension for each in self.board_lines)


@public_page
def model_page(request: HttpRequest) -> HttpResponse:
    name = request.GET.get("name", "")
    entry = next(iter(ledger(name)), None)
    shown = asked_board(request, holding=[name])
    boards = boards_holding(shown.published, [name]) if shown else []
    if entry is None and not boards:
        raise AddressError(_("No model of that name has entered this arena."))
    if wants_csv(request):
        return _history_csv(name, shown.published if shown else None)
    snapshot = shown.query.get("snapshot", "") if shown else ""
    model = public_models().filter(name=name)
    rounds = public_rounds().filter(contestants__in=model)
    context: dict[str, object] = {
        "name": name,
        "entry": entry,
        "about": about(entry),
        "rounds": rounds.select_related("settings").defer(*Round.DOCUMENTS),
        "sealed": running_rounds().filter(contestants__in=model).exists(),
        "arena_settings": _open_arena_settings(name) if entry else [],
        "draws": model.filter(produces="image").exists(),
        "csv_url": page_url("model", name=name, format="csv", snapshot=snapshot),
        "snapshot": snapshot,
    }
    if shown and boards:
        if (rated := rated_on(shown.board, name)) is None:
            raise AddressError(_("That model is not rated on that board."))
        context |= _on_board(shown, rated)
        context["profiles"] = _profiles(shown, boards, name) if len(boards) > 1 else []
    return render(request, "ratings/model.html", context)


def _profiles(shown: Shown, boards: list[Board], name: str) -> list[Profile]:
    profiles = []
    for _round, of_round in groupby(boards, lambda board: board.round):
        ordered = sorted(of_round, key=lambda board: board.dimension is not None)
        rated = [(shown.other(board), each) for board in ordered if (each := rated_on(board, name))]
        axis = axis_for((each for _at, each in rated), CENTRE)
        board_lines = [BoardLine(at, at.url("model", name=name), at.line(each, axis)) for at, each in rated]
        profiles.append(Profile(axis, board_lines))
    return profiles


def _on_board(shown: Shown, rated: RatedModel) -> dict[str, object]:
    board, name = shown.board, rated.model
    tally = tallies_on(shown.published, board, [name]).get(name)
    timeline = model_timeline(name, board, until=shown.published)
    meetings = [Meeting.of(shown, rated, other, tally) for other in board.models if other is not rated]
    stem = shown.url("compare", a=name) + "&b="
    return {
        "shown": shown,
        "board": board,
        "line": shown.line(rated, axis_for([rated])),
        "verdicts": verdicts_in_words(shown, name, meetings),
        "ranked": sum(bool(each.raw.rank) for each in board.models),
        "chart": chart({_("Raw"): series(timeline), _("Style-controlled"): series(timeline, styled=True)}),
        "meetings": [(each, stem + quote_plus(each.opponent.model)) for each in meetings if each.record],
        "contrasts": _contrasts(tally),
        "breakdown": breakdown(shown, name),
        "battles_url": battles_url(shown, model=name),
        "value_url": shown.url("value"),
        "compare_url": shown.url("compare", a=name),
        **lasting_links(shown, "model", name=name),
    }


def _contrasts(tally: Tally | None) -> list[tuple[str, list[float]]]:
    """Each measure, with the shares of more, the same and less."""
    return [
        (str(measure), [n / (h.more + h.same + h.less) for n in (h.more, h.same, h.less)])
        for measure, h in zip(STYLE_MEASURES, tally.contrasts if tally else (), strict=False)
    ]


def _open_arena_settings(name: str) -> list[GenerationSettings]:
    """Only those that reached a battle there: the same model may have answered for a private round too."""
    battles = Battle.objects.filter(Q(output_a=OuterRef("pk")) | Q(output_b=OuterRef("pk")), round=None)
    outputs = Output.objects.filter(
        Exists(battles), settings=OuterRef("pk"), contestant__name=name, prompt__origin=Prompt.Origin.CURATED
    )
    return list(GenerationSettings.objects.filter(Exists(outputs)))


def _history_csv(name: str, until: Published | None) -> HttpResponse:
    rows = (
        [name, point.snapshot, point.date, *key_of(point.board), *rated_cells(point.rated)]
        for point in model_timeline(name, until=until)
    )
    return csv_file(f"history {name}", ["model", "snapshot", "date", *BOARD_PARTS, *RATED_COLUMNS], rows)
