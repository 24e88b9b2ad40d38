"""The models that have entered the arena, and their ratings over time."""

import datetime

from django.conf import settings
from msgspec import Struct, structs
from rest_framework.exceptions import NotFound

from humaneval_ratings.leaderboard import BoardKey, Estimate, RatedModel
from humaneval_ratings.spellings import holds_part
from ratings import snapshots
from ratings.api import queries
from ratings.api.endpoint import Call, Endpoint, Page
from ratings.api.ids import board_id, model_id, model_name
from ratings.cards import Card, CardFilter
from ratings.ledger import LedgerEntry, ledger
from ratings.timelines import Point, model_timeline


class Prices(Struct):
    """In `currency`, for `per_tokens` tokens. `blended` has three input tokens to each output token."""

    currency: str
    per_tokens: int
    input: float | None
    output: float | None
    blended: float | None


class ModelCard(Struct):
    """As the arena's staff gave it, with null for the unknown. `size` counts parameters."""

    size: int | None
    context_length: int | None
    release_date: datetime.date | None
    open_weights: bool | None
    prices: Prices | None
    link: str | None
    description: str | None


class Model(Struct):
    """`battles` and `votes` are those of the newest dump. `exceptions` says how it is asked differently."""

    id: str
    name: str
    maker: str
    licence: str
    exceptions: list[str]
    entered: datetime.date
    retired: datetime.date | None
    battles: int
    votes: int
    url: str
    history_url: str
    card: ModelCard | None


class Rating(BoardKey, frozen=True, kw_only=True):
    """A model's line on one board of one snapshot. `board` is the board's id."""

    board: str
    snapshot: str
    date: datetime.date
    model: str
    votes: int
    provisional: bool
    connected: bool
    separated: bool
    raw: Estimate
    style_controlled: Estimate | None


class ModelRatings(Model):
    """A model, with its line on each board of the newest snapshot."""

    ratings: list[Rating]


class ModelList(Endpoint):
    """Every model that ever entered, by name, retired ones included."""

    returns, query = Page[Model], queries.Models

    def answer(self, call: Call) -> Page[Model]:
        search = call.query.get("search", "")
        wanted = CardFilter.among(call.query)
        entries = [
            entry
            for entry in ledger(call.query.get("name"))
            if holds_part(entry.name, search)
            and wanted.admits(entry.card)
            and call.matches(maker=entry.maker, licence=entry.licence, retired=entry.retired is not None)
        ]
        return call.page(entries, lambda entry: _model(call, entry))


class ModelDetail(Endpoint):
    """One model, with its current ratings."""

    returns = ModelRatings

    def answer(self, call: Call, id: str) -> ModelRatings:
        entry, newest = _entry(id), snapshots.current()
        ratings = _ratings(newest, entry.name) if newest else []
        return ModelRatings(**structs.asdict(_model(call, entry)), ratings=ratings)


class ModelHistory(Endpoint):
    """A model's line on each board of each snapshot, oldest first."""

    returns, query = Page[Rating], queries.History

    def answer(self, call: Call, id: str) -> Page[Rating]:
        since, until = call.query.get("since", datetime.date.min), call.query.get("until", datetime.date.max)
        points = [point for point in model_timeline(_entry(id).name) if since <= point.date <= until]
        boards = {board for board in {point.board for point in points} if call.matches(board=board_id(board))}
        return call.page([point for point in points if point.board in boards], _rating)


def _entry(id_: str) -> LedgerEntry:
    name = model_name(id_)
    if "\0" not in name and (found := ledger(name)):
        return found[0]
    raise NotFound("There is no model with that id.")


def _model(call: Call, entry: LedgerEntry) -> Model:
    id_ = model_id(entry.name)
    return Model(
        id=id_,
        name=entry.name,
        maker=entry.maker,
        licence=entry.licence,
        exceptions=entry.exceptions,
        entered=entry.entered,
        retired=entry.retired,
        battles=entry.battles,
        votes=entry.votes,
        url=call.url("api_model", id_),
        history_url=call.url("api_model_history", id_),
        card=_card(entry.card) if entry.card else None,
    )


def _card(card: Card) -> ModelCard:
    prices = None
    if card.input_price is not None or card.output_price is not None:
        prices = Prices(settings.ARENA_CURRENCY, 1_000_000, card.input_price, card.output_price, card.price)
    return ModelCard(
        size=card.size,
        context_length=card.context_length,
        release_date=card.release_date,
        open_weights=card.open_weights,
        prices=prices,
        link=card.link or None,
        description=card.description or None,
    )


def _ratings(snapshot: snapshots.Published, name: str) -> list[Rating]:
    lines: list[tuple[BoardKey, RatedModel]] = [
        (board, rated) for board in snapshot.boards for rated in board.models if rated.model == name
    ]
    return [_rating(Point(snapshot.name, snapshot.cutoff.date(), *line)) for line in lines]


def _rating(point: Point) -> Rating:
    return Rating(
        *snapshots.key_of(point.board),
        board=board_id(point.board),
        snapshot=point.snapshot,
        date=point.date,
        **structs.asdict(point.rated),
    )
