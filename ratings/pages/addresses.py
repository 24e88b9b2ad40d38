"""From an address to a board, and back. Names go in the query, where a slash or a dot is only text."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse

from humaneval_ratings.leaderboard import Board
from humaneval_ratings.manifest import Source
from humaneval_ratings.records import LEADERBOARD_FILE
from ratings import snapshots
from ratings.pages.serving import AddressError
from ratings.snapshots import Published
from ratings.tables import board_query

BOARD_PARTS = ("round", "category", "dimension", "modality")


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

    @property
    def permalink(self) -> str:
        return self.url(snapshot=self.published.name)

    @property
    def label(self) -> str:
        """What tells it from the other boards of its round."""
        board = self.board
        if board.dimension is None:
            return board.category or f"All {board.modality} categories"
        alike = [b for b in self.published.boards if (b.round, b.dimension) == (board.round, board.dimension)]
        return board.dimension if len(alike) == 1 else f"{board.dimension} ({board.category})"

    @property
    def round_label(self) -> str:
        return self.board.round or "Open arena"

    @property
    def min_votes(self) -> int:
        return self.published.leaderboard.parameters.min_votes

    @property
    def digest(self) -> str:
        return self.published.manifest.files[LEADERBOARD_FILE].sha256

    @property
    def sources(self) -> list[Source]:
        return [source for source in self.published.manifest.sources if source.round == self.board.round]


def page_url(page: str, /, **query: str) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{reverse(page)}?{given}" if given else reverse(page)


def choice(request: HttpRequest, name: str, allowed: Collection[str], default: str) -> str:
    if (value := request.GET.get(name) or default) not in allowed:
        raise AddressError(f"In the address, “{name}” must be one of: {', '.join(allowed)}.", 400)
    return value


def names_a_board(request: HttpRequest) -> bool:
    return any(request.GET.get(part) for part in BOARD_PARTS)


def asked_board(request: HttpRequest, *, past: bool = False, holding: Collection[str] = ()) -> Shown | None:
    """None while there is no board. An address that names none gets the main one with those models."""
    name = request.GET.get("snapshot", "")
    if name and not past:
        raise AddressError("This page is kept only for the newest snapshot.")
    published = snapshots.named(name) if name else snapshots.current()
    if name and published is None:
        raise AddressError("There is no snapshot of that name.")
    if published is None or not published.boards:
        return None
    if names_a_board(request):
        wanted = {"round": None} | {part: request.GET[part] for part in BOARD_PARTS if request.GET.get(part)}
        board = snapshots.main_board(
            [each for each in published.boards if all(getattr(each, k) == v for k, v in wanted.items())]
        )
    else:
        board = snapshots.opening_board(boards_holding(published, holding) or published.boards)
    if board is None:
        raise AddressError("There is no such board.")
    return Shown(published, board, bool(name))


def boards_holding(published: Published, models: Collection[str]) -> list[Board]:
    return [board for board in published.boards if set(models) <= {each.model for each in board.models}]
