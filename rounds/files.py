"""Setting a round up from a TOML file, or from the same keys given another way."""

import tomllib
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model

from battles.models import Dimension, GenerationSettings, PromptSet, Round
from battles.models.rounds import EXAMPLES_DIVIDER, QUESTION_FIELDS, SHARED_FIELDS
from battles.reasons import as_lines
from battles.visibility import models_for, organised_by
from humaneval_ratings.errors import InputError, quoted
from infra.lookup import named
from infra.value_checks import in_words
from rounds.extending import extension_of
from rounds.opening import hold_drafts

MAX_FILE_BYTES = 1_000_000
_NOT_PLAIN = (
    *("models", "dimensions", "organisers", "overall_set", "settings"),
    *("extends", "opponents", "baseline", "close", "reasons"),
)
_CHOICES = ("counting", "voters", "reveal", "stop", "ask_why")


class DimensionEntry(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    criterion: str
    prompt_set: str
    guidance: str = ""
    examples: list[str] = []
    hide_prompt: bool = False
    reasons: list[str] | None = None


class RoundFile(msgspec.Struct, forbid_unknown_fields=True):
    """What is None keeps the default of `Round` or, in an extension, what it inherits."""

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
    extends: str | None = None
    opponents: list[str] | None = None
    baseline: str | None = None
    stop: str | None = None
    margin: float | None = None
    close: Any = None
    ask_why: str | None = None
    reasons: list[str] | None = None


def load_round(data: bytes, by: User | None = None) -> Round:
    """Create the draft that the file describes, or rewrite the draft of that name."""
    return save_draft(read_round_file(data), by)


@transaction.atomic
def save_draft(given: RoundFile, by: User | None = None) -> Round:
    hold_drafts()
    parent = _parent(given.extends, by) if given.extends else None
    round_ = extension_of(parent) if parent else Round()
    _set_fields(round_, given, by)
    if older := Round.objects.filter(name=given.name).first():
        _take_over(round_, older, by)
    _save(round_)
    models = [named(models_for(by), name, hint=False) for name in given.models]
    if parent:
        round_.contestants.set(models)
        _relate_extension(round_, parent, given, by)
    else:
        round_.contestants.set([*models, round_.baseline] if round_.baseline else models)
        _relate_first_round(round_, given, by)
    return round_


def _parent(name: str, by: User | None) -> Round:
    parent = named(organised_by(by), name, "round of yours" if by else "round", hint=False)
    if parent.opened_at is None:
        raise InputError(f"{parent} is still a draft. Add the models to it, or open it first.")
    return parent


def _set_fields(round_: Round, given: RoundFile, by: User | None) -> None:
    if given.private:
        round_.voters = Round.Voters.INVITED
    for name, value in msgspec.structs.asdict(given).items():
        if value is not None and name not in _NOT_PLAIN:
            setattr(round_, name, value.strip().lower() if name in _CHOICES else value)
    if given.overall_set:
        round_.overall_set = named(PromptSet.objects.all(), given.overall_set)
    if given.settings:
        round_.settings = named(
            GenerationSettings.objects.all(), given.settings, "set of generation settings"
        )
    if given.baseline is not None:
        round_.baseline = named(models_for(by), given.baseline, hint=False) if given.baseline else None
        if round_.baseline is None and given.stop is None:
            round_.stop = Round.Stop.NEVER
    if given.reasons is not None:
        round_.reasons = as_lines(given.reasons)
    if given.close is not None:
        round_.close, round_.close_at = _closing(given.close)


def _closing(given: object) -> tuple[str, datetime | None]:
    """A day means its end, and a time without a zone is in UTC."""
    if isinstance(given, str):
        text = given.strip().lower()
        if text in Round.Close.values:
            return text, None
        with suppress(ValueError):
            given = datetime.fromisoformat(text.upper()) if ":" in text else date.fromisoformat(text)
    if isinstance(given, datetime):
        return Round.Close.BY_HAND, given if given.tzinfo else given.replace(tzinfo=UTC)
    if isinstance(given, date):
        return Round.Close.BY_HAND, datetime.combine(given, time(23, 59, 59), UTC)
    raise InputError(f'close: {quoted(given)} is not "when_done", "by_hand" or a date such as 2030-05-31.')


def _relate_first_round(round_: Round, given: RoundFile, by: User | None) -> None:
    if given.opponents:
        raise InputError("opponents: only an extension has them. In a first round, name a baseline instead.")
    round_.opponents.clear()
    round_.dimensions.set([_dimension(entry, round_) for entry in given.dimensions])
    round_.organisers.add(*_staff(given.organisers))
    if by:
        round_.organisers.add(by)


def _relate_extension(extension: Round, parent: Round, given: RoundFile, by: User | None) -> None:
    """A file may repeat the keys that cannot change, as long as they are the same."""
    first = parent.first
    for name in SHARED_FIELDS:
        if getattr(extension, name) != getattr(first, name):
            raise InputError(
                f"{name}: an extension keeps that of {first}, so that their votes can be pooled."
            )
    dimensions = {each.name: _question(each) for each in first.dimensions.all()}
    if given.dimensions and dimensions != {
        each.name: _question(_as_dimension(each)) for each in given.dimensions
    }:
        raise InputError(f"dimensions: an extension keeps those of {first}. Leave them out.")
    if not set(_staff(given.organisers)) <= set(first.organisers.all()):
        raise InputError(f"organisers: an extension has those of {first}. Add them there.")
    extension.organisers.clear()
    extension.dimensions.set(first.dimensions.all())
    if given.opponents is not None:
        extension.opponents.set([named(models_for(by), name, hint=False) for name in given.opponents])
    else:
        extension.opponents.set([] if given.baseline else parent.opponents.all())


def _staff(usernames: list[str]) -> list[User]:
    staff = User.objects.filter(is_staff=True)
    return [named(staff, username, field="username", hint=False) for username in usernames]


def _take_over(round_: Round, older: Round, by: User | None) -> None:
    """Make saving `round_` rewrite the older draft."""
    theirs = by is None or organised_by(by).contains(older)
    if older.state != Round.State.DRAFT or older.source or not theirs:
        raise InputError(f"There is a round named {quoted(older.name)} already, which this cannot change.")
    round_.pk = older.pk
    round_.token = older.token
    round_.created_at = older.created_at
    round_._state.adding = False


def read_round_file(data: bytes) -> RoundFile:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"A round's file may have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
        if "\\x00" in repr(table):
            raise InputError("The round's file contains a NUL character.")
        return msgspec.convert(table, RoundFile, strict=False)
    except (ValueError, RecursionError) as error:  # decoding, parsing and validation errors are ValueErrors
        raise InputError(f"The round's file cannot be read: {str(error).replace('`$.', '`')}") from None


def _as_dimension(entry: DimensionEntry) -> Dimension:
    return Dimension(
        name=entry.name,
        criterion=entry.criterion,
        prompt_set=named(PromptSet.objects.all(), entry.prompt_set),
        guidance=entry.guidance.strip(),
        examples=EXAMPLES_DIVIDER.join(each.strip() for each in entry.examples),
        hide_prompt=entry.hide_prompt,
        reasons="" if entry.reasons is None else as_lines(entry.reasons),
    )


def _question(dimension: Dimension) -> dict[str, object]:
    return {name: getattr(dimension, name) for name in QUESTION_FIELDS}


def _dimension(entry: DimensionEntry, round_: Round) -> Dimension:
    wanted = _as_dimension(entry)
    dimension = Dimension.objects.filter(name=entry.name).first() or wanted
    if dimension.pk and _question(dimension) != _question(wanted):
        if dimension.rounds.exclude(pk=round_.pk).exists():
            raise InputError(
                f"Another round has a dimension named {quoted(entry.name)}, with another criterion, prompt "
                "set, guidance or reasons. Give this one another name."
            )
        for name, value in _question(wanted).items():
            setattr(dimension, name, value)
    _save(dimension)
    return dimension


def _save(row: Model) -> None:
    try:
        row.full_clean()
        row.save()
    except ValidationError as error:
        raise InputError(in_words(error, str(row))) from None
