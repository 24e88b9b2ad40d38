"""Rounds, and the categories and dimensions that boards are filed under."""

from datetime import date

from msgspec import Struct, structs
from rest_framework.exceptions import NotFound

from battles import models
from battles.visibility import public_rounds, unreleased_extensions
from ratings import snapshots
from ratings.api import queries
from ratings.api.endpoint import Call, Encoded, Endpoint, Page
from ratings.ledger import public_categories, public_dimensions
from rounds.protocol import Closing, Protocol, closing_of, protocol_digest, protocol_of


class Category(Struct):
    """A group of prompts with its own board."""

    name: str
    modality: str


class Dimension(Struct):
    """A criterion that voters choose by. Its wording is null if it is known only from imported votes."""

    name: str
    criterion: str | None
    rounds: list[str]


class Round(Struct):
    """A benchmark with a frozen protocol. Its boards appear in the first snapshot after it has closed.

    An extension's are those of the round whose name is in `extends`.
    """

    id: str
    name: str
    description: str
    state: str
    opened: date
    closed: date | None
    protocol_sha256: str
    url: str
    protocol_url: str
    extends: str | None


class RoundRecord(Round):
    """A round with its protocol and, once it has closed, the record of how far it got."""

    protocol: Protocol
    closing: Closing | None
    unreleased_extensions: int


class CategoryList(Endpoint):
    """The categories that have a board, or that a public round names."""

    returns, query = Page[Category], queries.Categories

    def answer(self, call: Call) -> Page[Category]:
        known = public_categories(snapshots.current())
        chosen = [each for each in known if call.matches(modality=each.modality)]
        return call.page(chosen, lambda each: Category(each.name, each.modality))


class DimensionList(Endpoint):
    """The dimensions that have a board, or that a public round names."""

    returns, query = Page[Dimension], queries.Dimensions

    def answer(self, call: Call) -> Page[Dimension]:
        known, round_ = public_dimensions(snapshots.current()), call.query.get("round")
        chosen = [each for each in known if round_ is None or round_ in each.rounds]
        return call.page(chosen, lambda each: Dimension(each.name, each.criterion, each.rounds))


class RoundList(Endpoint):
    """This site's public rounds, newest first. Imported votes are under a snapshot's `sources`."""

    returns, query = Page[Round], queries.Rounds

    def answer(self, call: Call) -> Page[Round]:
        rounds = public_rounds().order_by("-opened_at", "-id")
        if "state" in call.query:
            rounds = rounds.filter(state=call.query["state"])
        return call.page(rounds, lambda round_: _summary(call, round_))


class RoundDetail(Endpoint):
    """One round."""

    returns = RoundRecord

    def answer(self, call: Call, id: str) -> RoundRecord:
        round_ = _round(id)
        summary = structs.asdict(_summary(call, round_))
        return RoundRecord(
            **summary,
            protocol=protocol_of(round_),
            closing=closing_of(round_),
            unreleased_extensions=unreleased_extensions(round_),
        )


class RoundProtocol(Endpoint):
    """A round's protocol, byte for byte as it was frozen. Its ETag is the file's SHA-256."""

    returns = Protocol

    def answer(self, call: Call, id: str) -> Encoded:
        return Encoded.of(bytes(_round(id).protocol_bytes or b""))


def _round(token: str) -> models.Round:
    if found := public_rounds().filter(token=token).first():
        return found
    raise NotFound("There is no round with that id.")


def _summary(call: Call, round_: models.Round) -> Round:
    closing = closing_of(round_)
    return Round(
        id=round_.token,
        name=round_.name,
        description=round_.description,
        state=round_.state,
        opened=protocol_of(round_).opened,
        closed=closing.closed if closing else None,
        protocol_sha256=protocol_digest(round_),
        url=call.url("api_round", round_.token),
        protocol_url=call.url("api_round_protocol", round_.token),
        extends=protocol_of(round_).extends,
    )
