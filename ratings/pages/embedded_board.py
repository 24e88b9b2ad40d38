"""A compact board for other sites to frame. No other page may be. It has no form, and nothing personal."""

from dataclasses import replace

from csp.decorators import csp_replace
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.clickjacking import xframe_options_exempt

from ratings.pages.addresses import asked_board, choice
from ratings.pages.boards import board_rows
from ratings.pages.serving import AddressError, asks_for_own_results, public_page
from ratings.tables import Axis

TEMPLATE = "ratings/embedded_board.html"
USUAL_ROWS, MOST_ROWS = 10, 50


def embedded_board(request: HttpRequest) -> HttpResponseBase:
    # From a frame on a sibling host, an organiser's browser sends their cookie and could get their results.
    if not settings.ARENA_FRAME_ANCESTORS or asks_for_own_results(request):
        raise Http404
    framed = csp_replace({"frame-ancestors": settings.ARENA_FRAME_ANCESTORS})(_page)
    return xframe_options_exempt(framed)(request)


@public_page
def _page(request: HttpRequest) -> HttpResponse:
    try:
        return render(request, TEMPLATE, _context(request))
    except AddressError as error:  # the usual error page has the site's header, which must not be framed
        return render(request, TEMPLATE, {"error": error}, status=error.status)


def _context(request: HttpRequest) -> dict[str, object]:
    theme = choice(request, "theme", ("auto", "light", "dark"), "auto")
    top = _asked_rows(request)
    if (shown := asked_board(request)) is None:
        return {"theme": theme}
    ranked = [model for model in shown.board.models if model.raw.rank]
    axis = Axis.around(model.raw for model in ranked[:top])
    rows = board_rows(shown, ranked[:top], axis, {})
    return {
        "theme": theme,
        "shown": shown,
        "axis": axis,
        "rows": [replace(row, line=replace(row.line, styled=None)) for row in rows],
    }


def _asked_rows(request: HttpRequest) -> int:
    asked = request.GET.get("top") or str(USUAL_ROWS)
    if asked not in map(str, range(1, MOST_ROWS + 1)):
        raise AddressError(_("In the address, “top” must be from 1 to %(most)s.") % {"most": MOST_ROWS}, 400)
    return int(asked)
