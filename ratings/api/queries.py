"""The query parameters. Each class checks them, and describes them in the schema."""

from typing import Any

from rest_framework import serializers

from humaneval_ratings.records import MAX_NAME_LENGTH

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000


def _text(meaning: str) -> serializers.CharField:
    return serializers.CharField(
        required=False, max_length=MAX_NAME_LENGTH, trim_whitespace=False, help_text=meaning
    )


def _model(meaning: str) -> serializers.CharField:
    """Required. An id may be longer than a name."""
    return serializers.CharField(trim_whitespace=False, help_text=meaning)


def _flag(meaning: str) -> serializers.BooleanField:
    return serializers.BooleanField(required=False, help_text=meaning)


class Query(serializers.Serializer[Any]):
    needs_parameters = False


class Paged(Query):
    limit = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_LIMIT,
        help_text=f"Results on a page: {DEFAULT_LIMIT} unless given, and at most {MAX_LIMIT:,}.",
    )
    offset = serializers.IntegerField(
        required=False, min_value=0, max_value=10**9, help_text="How many results to skip."
    )


class InSnapshot(Query):
    snapshot = _text("A snapshot's name. Without it, the newest.")


class Dates(Query):
    since = serializers.DateField(required=False, help_text="From this day, as YYYY-MM-DD in UTC.")
    until = serializers.DateField(required=False, help_text="Up to and including this day.")


class AboutModels(Query):
    search = _text("A part of the model's name. Case, spaces and hyphens do not matter.")
    maker = _text("The model's maker.")
    licence = _text("The model's licence.")
    open_weights = _flag("Whether its weights are open. Like the next four, it leaves out what is unknown.")
    max_size = serializers.IntegerField(
        required=False, min_value=0, help_text="At most this many parameters."
    )
    min_context = serializers.IntegerField(
        required=False, min_value=0, help_text="A context of at least this many tokens."
    )
    max_price = serializers.FloatField(
        required=False, min_value=0, help_text="At most this blended price, as its card gives it."
    )
    released_since = serializers.DateField(required=False, help_text="Released on or after this day.")


class Snapshots(Dates, Paged):
    pass


class Dumps(Dates, Paged):
    kept = _flag("Whether any of its votes, battles or texts can still be downloaded.")


class Boards(InSnapshot, Paged):
    round = _text("A round's name.")
    open_arena = _flag("Whether the board is outside any round.")
    category = _text("A category's name.")
    dimension = _text("A dimension's name.")
    modality = _text("text, image, audio or video.")


class Board(InSnapshot, AboutModels):
    provisional = _flag("Whether the model has too few votes for a rank.")


class Compare(InSnapshot):
    needs_parameters = True
    a = _model("The model whose win rate is given, by name or id.")
    b = _model("Its opponent.")


class Models(AboutModels, Paged):
    name = _text("The model's exact name.")
    retired = _flag("Whether it has left play.")


class History(Dates, Paged):
    board = _text("A board's id.")


class Categories(Paged):
    modality = _text("text, image, audio or video.")


class Dimensions(Paged):
    round = _text("The name of a round that uses it.")


class Rounds(Paged):
    state = serializers.ChoiceField(
        ["open", "closing", "closed"], required=False, help_text="open, closing or closed."
    )
