"""The front page."""

from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from battles.models import Round
from battles.visibility import public_rounds
from humaneval_ratings.leaderboard import Board
from ratings import snapshots
from ratings.ledger import ledger_by_name
from ratings.own_pages import home_words
from ratings.pages.addresses import Shown
from ratings.pages.boards import Row, board_rows
from ratings.pages.headline import Headline, headline
from ratings.pages.serving import public_page
from ratings.tables import Axis, axis_for

LEADERS = 5
OTHER_BOARDS = 6
LEADERS_OF_OTHERS = 3


@dataclass(frozen=True)
class Leaders:
    shown: Shown
    axis: Axis
    rows: list[Row]
    headline: Headline | None


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    # The consent form for guests holds each visitor's own CSRF token, so that page cannot be kept.
    if settings.ARENA_ACCESS == "guests" and not request.user.is_authenticated:
        return _home(request)
    return _kept_home(request)


def _home(request: HttpRequest) -> HttpResponse:
    taking_votes = public_rounds().filter(state=Round.State.OPEN, voters=Round.Voters.ANYONE)
    context: dict[str, object] = {"open_rounds": taking_votes.only("name", "token"), "own": home_words()}
    published = snapshots.current()
    if published and (main := snapshots.opening_board(published.boards)):
        entries = ledger_by_name()

        def leaders(shown: Shown, count: int) -> Leaders:
            ranked = [model for model in shown.board.models if model.raw.rank]
            models = (ranked or shown.board.models)[:count]
            axis = axis_for(models)
            return Leaders(shown, axis, board_rows(shown, models, axis, entries), headline(shown))

        shown = Shown(published, main)
        others = [board for board in published.boards if board is not main and _ranks_two(board)]
        others.sort(key=lambda board: (board.round != main.round, -board.votes))
        leading = leaders(shown, LEADERS)
        context |= {
            "shown": shown,
            "board": main,
            "headline": leading.headline,
            "leaders": leading,
            "others": [leaders(shown.other(board), LEADERS_OF_OTHERS) for board in others[:OTHER_BOARDS]],
        }
    return render(request, "ratings/home.html", context)


_kept_home = public_page(_home)


def _ranks_two(board: Board) -> bool:
    return sum(bool(model.raw.rank) for model in board.models) > 1
