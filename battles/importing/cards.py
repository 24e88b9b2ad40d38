"""Importing model cards. A table loads whole or not at all, makes no model, and erases nothing."""

from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from battles.importing.card_rows import CardRow, read_cards
from battles.importing.report import Report
from battles.models import Contestant
from battles.review import save_contestant
from battles.visibility import models_for
from humaneval_ratings.errors import quoted
from humaneval_ratings.formulas import unguarded
from humaneval_ratings.spellings import bare_form, plain_form


@dataclass(frozen=True)
class CardOptions:
    skip_unknown: bool = False
    model_column: str | None = None
    date_format: str | None = None


class CardImport:
    """Making one reads and checks the whole file. `changes` holds the new values of each model."""

    def __init__(self, path: Path, options: CardOptions, by: User | None = None) -> None:
        self.report = Report()
        self.changes: dict[Contestant, dict[str, object]] = {}
        self._by = by
        self._models = list(models_for(by))
        self._rows: dict[Contestant, CardRow] = {}
        unread: dict[str, None] = {}
        for row in read_cards(path, options.model_column, options.date_format):
            self.report.read += 1
            unread |= dict.fromkeys(row.unread)
            if model := self._find(row):
                self._add(model, row)
            elif options.skip_unknown:
                self.report.skip(row.cells, "of unknown models")
            else:
                # A model that is hidden from this person gets the same words as one that does not exist.
                raise row.cells.error(
                    f"there is no model {quoted(row.model)}. Correct the name, or use --skip-unknown."
                )
        if unread:
            self.report.remarks.append(f"Columns that were not read: {', '.join(map(quoted, unread))}.")

    def preview(self) -> list[list[str]]:
        """Each value that would be stored, after its model and its field."""
        return [
            [model.name, field, _shown(value)]
            for model, changed in self.changes.items()
            for field, value in sorted(changed.items())
        ]

    @transaction.atomic
    def save(self) -> Report:
        # Saving writes the whole row, so each is read again under a lock.
        chosen = models_for(self._by).filter(pk__in=[model.pk for model in self.changes])
        for model in chosen.order_by("pk").select_for_update(no_key=True):
            for field, value in self.changes[model].items():
                setattr(model, field, value)
            renamed = "maker" in self.changes[model]
            save_contestant(model, names_changed=renamed, afterwards=partial(self._note_held, model))
        return self.report

    def _note_held(self, model: Contestant, held: int) -> None:
        if held:
            self.report.remarks.append(f"Outputs of {model} that name its maker, now held: {held:,}.")

    def _find(self, row: CardRow) -> Contestant | None:
        name = str(unguarded(row.model))
        for form in (str, plain_form, bare_form):
            found = [model for model in self._models if form(model.name) == form(name)]
            if len(found) > 1:
                names = " or ".join(quoted(model.name) for model in found)
                raise row.cells.error(f"{quoted(name)} could be {names}; write it exactly")
            if found:
                return found[0]
        return None

    def _add(self, model: Contestant, row: CardRow) -> None:
        if earlier := self._rows.get(model):
            if earlier.values != row.values:
                raise row.cells.error(
                    f"line {earlier.cells.line} gives another card for {quoted(model.name)}"
                )
            self.report.skip(row.cells, "repeated")
            return
        self._rows[model] = row
        _validate(row)
        if row.model != model.name:
            self.report.respelled[row.model] = model.name
        changed = {field: value for field, value in row.values.items() if getattr(model, field) != value}
        if not changed:
            self.report.skip(row.cells, "with nothing new")
            return
        self.changes[model] = changed
        self.report.added += 1
        if any(getattr(model, field) not in (None, "") for field in changed):
            self.report.replaced += 1


def _shown(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case Decimal():
            return f"{value.normalize():f} {settings.ARENA_CURRENCY} per million tokens"
    return str(value)


def _validate(row: CardRow) -> None:
    others = [field.name for field in Contestant._meta.fields if field.name not in row.values]
    try:
        Contestant(**row.values).clean_fields(exclude=others)
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise row.cells.error(f"{field} is {quoted(str(row.values[field]))}. {messages[0]}") from None
