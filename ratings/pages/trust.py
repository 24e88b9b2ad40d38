"""The page on how far to trust a board."""

from django.http import HttpRequest, HttpResponse

from ratings.pages.addresses import asked_board
from ratings.pages.findings import findings
from ratings.pages.methodology import left_out_by_reason
from ratings.pages.navigation import render_board, render_no_board
from ratings.pages.serving import public_page
from ratings.snapshots import key_of

BUSIEST_LISTED = 10


@public_page
def trust(request: HttpRequest) -> HttpResponse:
    if (shown := asked_board(request)) is None:
        return render_no_board(request)
    whole, key = shown.published.audit, key_of(shown.board)
    audit = next((each for each in whole.boards if key_of(each) == key), None)
    unweighted = next((each for each in whole.unweighted or () if key_of(each) == key), None)
    context: dict[str, object] = {}
    if audit:
        context = {
            "audit": audit,
            "findings": findings(shown, audit, unweighted),
            "busiest": audit.battle_shares[:BUSIEST_LISTED],
            "left_out": left_out_by_reason(shown.published),
        }
    if unweighted and unweighted.lighter_votes:
        ratings = {model.model: model.raw.rating for model in shown.board.models}
        context["moves"] = [
            (each.model, ratings[each.model], ratings[each.model] + each.shift, each.shift)
            for each in unweighted.shifts
        ]
    return render_board(request, "trust", shown, context)
