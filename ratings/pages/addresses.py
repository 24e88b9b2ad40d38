"""From an address to a board, and back. Names go in the query, where a slash or a dot is only text."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from humaneval_ratings.compare.margins import BoardMargins
from humaneval_ratings.compare.verdicts import BoardComparison, compare_on
from humaneval_ratings.leaderboard import Board, RatedModel
from humaneval_ratings.manifest import Source
from ratings import snapshots
from ratings.pages.given_sentences import modality_name
from ratings.pages.serving import AddressError, asks_for_own_results
from ratings.round_results import results_for
from ratings.snapshots import Published
from ratings.tables import Axis, Line, board_query, line

BOARD_PARTS = ("round", "category", "dimension", "modality")
# A model opens on a board only if that has at least this share of the votes that it has on its fullest.
AMPLE_SHARE = 0.1


@dataclass(frozen=True)
class Shown:
    """A board, and the snapshot that it is in. `pinned` says that the address named the snapshot."""

    published: Published
    board: Board
    pinned: bool = False

    @property
    def query(self) -> dict[str, str]:
        return board_query(self.board) | ({"snapshot": self.published.name} if self.pinned else {})

    def url(self, page: str = "leaderboard", /, **more: str) -> str:
        return page_url(page, **self.query | more)

    def other(self, board: Board) -> "Shown":
        return Shown(self.published, board, self.pinned)

    def permalink(self, page: str, /, **more: str) -> str:
        return self.url(page, **more, snapshot=self.published.name)

    def newest_url(self, page: str, /, **more: str) -> str:
        return self.url(page, **more, snapshot="")

    @property
    def closed(self) -> bool:
        return not self.published.is_running(self.board)

    @cached_property
    def margins(self) -> BoardMargins | None:
        return self.published.margins.get(snapshots.key_of(self.board))

    def compare(self, model_a: str, model_b: str) -> BoardComparison | None:
        """None in an old snapshot that has no margins."""
        return compare_on(self.margins, model_a, model_b) if self.margins else None

    def line(self, model: RatedModel, axis: Axis) -> Line:
        return line(model, axis, self.min_votes, closed=self.closed)

    @property
    def label(self) -> str:
        """What tells it from the other boards of its round."""
        board = self.board
        if board.dimension is None:
            pooled = _("All %(modality)s categories") % {"modality": modality_name(board.modality)}
            return board.category or pooled
        return f"{board.dimension} ({board.category})" if self.shares_its_dimension else board.dimension

    @property
    def shares_its_dimension(self) -> bool:
        """Whether its round has another board for the same dimension, or also for overall preference."""
        own = (self.board.round, self.board.dimension)
        return sum((board.round, board.dimension) == own for board in self.published.boards) > 1

    @property
    def round_label(self) -> str:
        return self.board.round or _("Open arena")

    @property
    def min_votes(self) -> int:
        return self.published.leaderboard.parameters.min_votes

    @property
    def sources(self) -> list[Source]:
        return [source for source in self.published.manifest.sources if source.round == self.board.round]


def page_url(page: str, /, **query: str) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{reverse(page)}?{given}" if given else reverse(page)


def choice(request: HttpRequest, name: str, allowed: Collection[str], default: str) -> str:
    if (value := request.GET.get(name) or default) not in allowed:
        message = _("In the address, “%(name)s” must be one of: %(allowed)s.")
        raise AddressError(message % {"name": name, "allowed": ", ".join(allowed)}, 400)
    return value


def names_a_board(request: HttpRequest) -> bool:
    return any(request.GET.get(part) for part in BOARD_PARTS)


def asked_snapshot(request: HttpRequest) -> tuple[Published | None, bool]:
    """None while nothing is published. The flag says whether the address named it."""
    name = request.GET.get("snapshot", "")
    if name in ("", "latest"):
        return snapshots.current(), False
    published = results_for(request.user, name) if asks_for_own_results(request) else snapshots.named(name)
    if published is None:
        raise AddressError(_("There is no snapshot of that name."))
    return published, True


def asked_board(request: HttpRequest, *, holding: Collection[str] = ()) -> Shown | None:
    """None while there is no board. An address that names none gets the best one for those models."""
    published, pinned = asked_snapshot(request)
    if published is None or not published.boards:
        return None
    if names_a_board(request):
        wanted = {"round": None} | {part: request.GET[part] for part in BOARD_PARTS if request.GET.get(part)}
        board = snapshots.main_board(
            [each for each in published.boards if all(getattr(each, k) == v for k, v in wanted.items())]
        )
    else:
        board = _best_board(published, holding)
    if board is None:
        raise AddressError(_("There is no such board."))
    return Shown(published, board, pinned)


def _best_board(published: Published, models: Collection[str]) -> Board | None:
    """The main one of those that rank the models or, if none does, the one with most votes on them."""
    boards = boards_holding(published, models)
    if not models or not boards:
        return snapshots.opening_board(published.boards)

    def lines(board: Board) -> list[RatedModel]:
        return [each for each in board.models if each.model in models]

    def votes(board: Board) -> int:
        return min(each.votes for each in lines(board))

    most = max(map(votes, boards))
    ranking = [board for board in boards if all(each.raw.rank for each in lines(board))]
    ample = [board for board in ranking if votes(board) >= AMPLE_SHARE * most]
    return snapshots.opening_board(ample or [board for board in boards if votes(board) == most])


def boards_holding(published: Published, models: Collection[str]) -> list[Board]:
    return [board for board in published.boards if set(models) <= {each.model for each in board.models}]
