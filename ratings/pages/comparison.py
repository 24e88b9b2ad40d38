"""Two models side by side."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from humaneval_ratings.leaderboard import RatedModel
from ratings.explorer.search import HALF_POINTS
from ratings.ledger import ledger
from ratings.pages.addresses import Shown, asked_board, boards_holding
from ratings.pages.boards import board_rows
from ratings.pages.breakdown import battles_url, breakdown
from ratings.pages.charts import chart, series
from ratings.pages.csv_files import VERDICT_COLUMNS, csv_file, verdict_cells, wants_csv
from ratings.pages.meetings import Meeting
from ratings.pages.navigation import lasting_links, render_board, render_no_board
from ratings.pages.serving import AddressError, public_page
from ratings.snapshots import key_of, rated_on
from ratings.tables import axis_for
from ratings.tallies import tallies_on
from ratings.timelines import model_timeline


@public_page
def compare(request: HttpRequest) -> HttpResponse:
    asked = {side: name for side in "ab" if (name := request.GET.get(side, ""))}
    if (shown := asked_board(request, holding=asked.values())) is None:
        return render_no_board(request)
    if not all(boards_holding(shown.published, [name]) for name in asked.values()):
        raise AddressError(_("No board rates a model of that name."))
    board = shown.board
    best_first = sorted(board.models, key=lambda model: model.raw.rank is None)
    spare = (model.model for model in best_first if model.model not in asked.values())
    a, b = (asked.get(side) or next(spare, "") for side in "ab")
    everywhere = [
        Meeting(shown.other(each), first, second)
        for each in shown.published.boards
        if a != b and (first := rated_on(each, a)) and (second := rated_on(each, b))
    ]
    if wants_csv(request):
        return _csv(everywhere)
    context: dict[str, object] = {
        "a": a,
        "b": b,
        "names": sorted({a, b, *(model.model for model in board.models)} - {""}, key=str.casefold),
        "absent": [name for name in (a, b) if name and not rated_on(board, name)],
        "everywhere": [(each.shown.url("compare", a=a, b=b), each) for each in everywhere],
        "csv_url": shown.url("compare", a=a, b=b, format="csv"),
        **lasting_links(shown, "compare", a=a, b=b),
    }
    if a != b and (first := rated_on(board, a)) and (second := rated_on(board, b)):
        context |= _on_board(shown, first, second)
    return render_board(request, "compare", shown, context, **asked)


def _on_board(shown: Shown, first: RatedModel, second: RatedModel) -> dict[str, object]:
    names = first.model, second.model
    tally = tallies_on(shown.published, shown.board, names[:1]).get(first.model)
    axis = axis_for([first, second], first.raw.rating, second.raw.rating)
    entries = {entry.name: entry for name in names for entry in ledger(name)}
    return {
        "meeting": Meeting.of(shown, first, second, tally),
        "breakdown": breakdown(shown, *names),
        "battles_url": {
            outcome or "all": battles_url(shown, model=names[0], opponent=names[1], outcome=outcome)
            for outcome in ("", *HALF_POINTS)
        },
        "counted": tally is not None,
        "axis": axis,
        "rows": board_rows(shown, [first, second], axis, entries),
        "chart": chart(
            {name: series(model_timeline(name, shown.board, until=shown.published)) for name in names}
        ),
    }


def _csv(everywhere: list[Meeting]) -> HttpResponse:
    header = ["model_a", "model_b", "round", "category", "dimension", "modality", "snapshot"]
    header += ["raw_rating_a", "raw_rating_b", "expected_raw", "expected_style_controlled", *VERDICT_COLUMNS]
    rows = (
        [
            *(meeting.model.model, meeting.opponent.model),
            *(*key_of(meeting.shown.board), meeting.shown.published.name),
            *(meeting.model.raw.rating, meeting.opponent.raw.rating),
            *(forecast and round(forecast.score, 4) for forecast in (meeting.raw, meeting.styled)),
            *verdict_cells(meeting.raw),
        ]
        for meeting in everywhere
    )
    return csv_file("comparison", header, rows)
