from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from humaneval_ratings.leaderboard import Board
from ratings import snapshots
from ratings.tables import board_url, lay_out

BOARD_PARTS = ("round", "category", "dimension", "modality")


@require_safe
def leaderboard(request: HttpRequest) -> HttpResponse:
    published = snapshots.current()
    boards = published.leaderboard.boards if published else []
    board = _chosen_board(request, boards)
    if published is None or board is None:
        return render(request, "ratings/empty.html")
    by_round: dict[str | None, list[Board]] = {}
    for each in boards:
        by_round.setdefault(each.round, []).append(each)
    context = {
        "published": published,
        "digest": published.manifest.files["leaderboard.json"].sha256,
        "board": board,
        "table": lay_out(board, published.leaderboard.parameters.min_votes),
        "sources": [source for source in published.manifest.sources if source.round == board.round],
        "rounds": [(name, board_url(snapshots.main_board(its) or board)) for name, its in by_round.items()],
        "siblings": [(each, board_url(each)) for each in by_round[board.round]],
    }
    return render(request, "ratings/leaderboard.html", context)


def _chosen_board(request: HttpRequest, boards: list[Board]) -> Board | None:
    asked = {part: request.GET[part] for part in BOARD_PARTS if request.GET.get(part)}
    if not asked:
        return snapshots.opening_board(boards)
    wanted = {"round": None} | asked
    board = snapshots.main_board([b for b in boards if all(getattr(b, k) == v for k, v in wanted.items())])
    if board is None:
        raise Http404("There is no such board.")
    return board
