"""Setting a round up from a TOML file."""

import tomllib
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model

from battles.models import Dimension, GenerationSettings, PromptSet, Round
from battles.visibility import models_for, organised_by
from humaneval_ratings.errors import InputError, quoted
from infra.lookup import named
from rounds.opening import hold_drafts

MAX_FILE_BYTES = 1_000_000
_RELATIONS = ("models", "dimensions", "organisers", "overall_set", "settings")
_CHOICES = ("counting", "voters", "reveal")


class DimensionEntry(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    criterion: str
    prompt_set: str


class RoundFile(msgspec.Struct, forbid_unknown_fields=True):
    """What is None keeps the default of `Round`."""

    name: str
    models: list[str]
    dimensions: list[DimensionEntry] = []
    organisers: list[str] = []
    overall_set: str | None = None
    settings: str | None = None
    description: str | None = None
    battles_per_model: int | None = None
    votes_per_battle: int | None = None
    counting: str | None = None
    qualification: bool | None = None
    seed: int | None = None
    voters: str | None = None
    reveal: str | None = None
    private: bool | None = None


@transaction.atomic
def load_round(data: bytes, by: User | None = None) -> Round:
    """Create the draft that the file describes, or rewrite the draft of that name."""
    given = _read(data)
    hold_drafts()
    round_ = Round(**_plain_fields(given))
    if older := Round.objects.filter(name=given.name).first():
        _take_over(round_, older, by)
    if given.overall_set:
        round_.overall_set = named(PromptSet.objects.all(), given.overall_set)
    if given.settings:
        round_.settings = named(
            GenerationSettings.objects.all(), given.settings, "set of generation settings"
        )
    _save(round_)
    round_.contestants.set([named(models_for(by), name, hint=False) for name in given.models])
    round_.dimensions.set([_dimension(entry, round_) for entry in given.dimensions])
    staff = User.objects.filter(is_staff=True)
    for username in given.organisers:
        round_.organisers.add(named(staff, username, field="username", hint=False))
    if by:
        round_.organisers.add(by)
    return round_


def _plain_fields(given: RoundFile) -> dict[str, Any]:
    fields = {}
    for name, value in msgspec.structs.asdict(given).items():
        if value is None or name in _RELATIONS:
            continue
        fields[name] = value.strip().lower() if name in _CHOICES else value
    if given.private:
        fields.setdefault("voters", Round.Voters.INVITED)
    return fields


def _take_over(round_: Round, older: Round, by: User | None) -> None:
    """Make saving `round_` rewrite the older draft."""
    theirs = by is None or organised_by(by).contains(older)
    if older.state != Round.State.DRAFT or older.source or not theirs:
        raise InputError(f"There is a round named {quoted(older.name)} already, which this cannot change.")
    round_.pk = older.pk
    round_.token = older.token
    round_.created_at = older.created_at
    round_._state.adding = False


def _read(data: bytes) -> RoundFile:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"A round's file may have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
        if "\\x00" in repr(table):
            raise InputError("The round's file contains a NUL character.")
        return msgspec.convert(table, RoundFile, strict=False)
    except (ValueError, RecursionError) as error:  # decoding, parsing and validation errors are ValueErrors
        raise InputError(f"The round's file cannot be read: {str(error).replace('`$.', '`')}") from None


def _dimension(entry: DimensionEntry, round_: Round) -> Dimension:
    dimension = Dimension.objects.filter(name=entry.name).first() or Dimension(name=entry.name)
    prompt_set = named(PromptSet.objects.all(), entry.prompt_set)
    changed = dimension.pk and (dimension.criterion, dimension.prompt_set) != (entry.criterion, prompt_set)
    if changed and dimension.rounds.exclude(pk=round_.pk).exists():
        raise InputError(
            f"Another round has a dimension named {quoted(entry.name)}, with another criterion or prompt "
            "set. Give this one another name."
        )
    dimension.criterion = entry.criterion
    dimension.prompt_set = prompt_set
    _save(dimension)
    return dimension


def _save(row: Model) -> None:
    try:
        row.full_clean()
        row.save()
    except ValidationError as error:
        by_field = error.message_dict if hasattr(error, "error_dict") else {str(row): error.messages}
        causes = [f"{name}: {' '.join(messages)}" for name, messages in by_field.items()]
        raise InputError(" ".join(causes)) from None
