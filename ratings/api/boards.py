from functools import lru_cache

from msgspec import json, structs
from rest_framework.exceptions import NotFound

from battles.visibility import public_models
from humaneval_ratings import leaderboard
from humaneval_ratings.spellings import holds_part
from ratings.api import queries
from ratings.api.endpoint import Call, Encoded, Endpoint, Page
from ratings.api.ids import board_id
from ratings.api.snapshots import LATEST, published
from ratings.cards import Card, CardFilter
from ratings.snapshots import Published, key_of


class BoardSummary(leaderboard.BoardKey, frozen=True, kw_only=True):
    """`round` is null in the open arena, `category` on a pooled board, `dimension` for overall preference."""

    id: str
    snapshot: str
    majority: bool
    votes: int
    model_count: int
    url: str


class BoardRatings(leaderboard.Board, frozen=True, kw_only=True):
    """A board as leaderboard.json has it, with its id and the name of its snapshot."""

    id: str
    snapshot: str


class BoardList(Endpoint):
    """The boards of a snapshot, without their models."""

    returns, query = Page[BoardSummary], queries.Boards

    def answer(self, call: Call) -> Page[BoardSummary]:
        snapshot = published(call.query.get("snapshot", LATEST))
        boards = [
            board
            for board in snapshot.boards
            if call.matches(round=board.round, open_arena=board.round is None, modality=board.modality)
            and call.matches(category=board.category, dimension=board.dimension)
        ]
        return call.page(boards, lambda board: _summary(call, snapshot, board))


class BoardDetail(Endpoint):
    """One board with its models, highest raw rating first. Filters hide models and change no number."""

    returns, query = BoardRatings, queries.Board

    def answer(self, call: Call, id: str) -> Encoded | BoardRatings:
        snapshot = published(call.query.get("snapshot", LATEST))
        if not call.query.keys() - {"snapshot"}:
            return _whole_board(snapshot, id)
        board, search = _board(snapshot, id), call.query.get("search", "")
        models = [
            model
            for model in board.models
            if holds_part(model.model, search) and call.matches(provisional=model.provisional)
        ]
        if about := {name: call.query[name] for name in ("maker", "licence") if name in call.query}:
            named = set(public_models().filter(**about).values_list("name", flat=True))
            models = [model for model in models if model.model in named]
        if wanted := CardFilter.among(call.query):
            named = {model.name for model in public_models() if wanted.admits(Card.of(model))}
            models = [model for model in models if model.model in named]
        return structs.replace(board, models=models)


@lru_cache(maxsize=32)
def _whole_board(snapshot: Published, id_: str) -> Encoded:
    return Encoded.of(json.encode(_board(snapshot, id_)))


def _board(snapshot: Published, id_: str) -> BoardRatings:
    for board in snapshot.boards:
        if board_id(board) == id_:
            return BoardRatings(**structs.asdict(board), id=id_, snapshot=snapshot.name)
    raise NotFound(f"Snapshot {snapshot.name} has no board with that id.")


def _summary(call: Call, snapshot: Published, board: leaderboard.Board) -> BoardSummary:
    id_ = board_id(board)
    return BoardSummary(
        *key_of(board),
        id=id_,
        snapshot=snapshot.name,
        majority=board.majority,
        votes=board.votes,
        model_count=len(board.models),
        url=f"{call.url('api_board', id_)}?snapshot={snapshot.name}",
    )
