"""The record of a large import, deletion or decision that is under way. `battles.staging` writes it."""

from collections.abc import Collection
from typing import Any, ClassVar, Self, TypeVar

from django.core.exceptions import ValidationError
from django.db import connection, models

from battles.tokens import TOKEN_LENGTH, new_token

Row = TypeVar("Row", bound=models.Model)
BEING_STORED = "An import is storing the same just now, or it is being deleted. Try again in a minute."


class StagedChange(models.Model):
    """If its process dies while it is `hiding`, its rows are deleted. Otherwise its steps are taken."""

    token = models.CharField(max_length=TOKEN_LENGTH, default=new_token)
    hiding = models.BooleanField(help_text="An import until its last commit, and a deletion after that.")

    def __str__(self) -> str:
        return f"Change {self.pk}"


class StagedRow(models.Model):
    """A row that a change adds or deletes. A flag on the row itself would mean writing its texts twice."""

    change = models.ForeignKey(StagedChange, models.CASCADE, related_name="rows")
    table = models.CharField(max_length=20)
    row = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["table", "row", "change"], name="staged_rows")]

    def __str__(self) -> str:
        return f"{self.table} {self.row}"


class StagedStep(models.Model):
    """A turn's worth of work on rows that were there before."""

    change = models.ForeignKey(StagedChange, models.CASCADE, related_name="steps")
    function = models.CharField(max_length=200, help_text="Its dotted path.")
    arguments = models.JSONField()

    def __str__(self) -> str:
        return self.function


class _IsShown(models.Func):
    """Written out, as every query on these tables has it. The first half is asked once, and nearly always."""

    template = """(
        NOT EXISTS (SELECT 1 FROM battles_stagedchange WHERE hiding)
        OR NOT EXISTS (
            SELECT 1 FROM battles_stagedrow AS staged
            WHERE staged."table" = '%(table)s' AND staged."row" = %(expressions)s
            AND (SELECT hiding FROM battles_stagedchange WHERE id = staged.change_id)
        )
    )"""
    output_field = models.BooleanField()


def hides_rows() -> bool:
    """PostgreSQL needs none hidden: there a change is one transaction, which keeps no voter waiting."""
    return connection.vendor == "sqlite"


def any_is_hidden(table: type[models.Model], ids: Collection[int]) -> bool:
    hidden = StagedRow.objects.filter(table=table._meta.model_name, change__hiding=True)
    return hidden.exists() and hidden.filter(row__in=ids).exists()


class ShownRows(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        rows = super().get_queryset()
        if not hides_rows():
            return rows
        return rows.filter(_IsShown("pk", table=self.model._meta.model_name))


class Stageable(models.Model):
    """Only `_base_manager` and joins find its hidden rows."""

    KNOWN_BY: ClassVar[tuple[str, ...]] = ("name",)  # what a new row must not share with a hidden one

    objects: ClassVar[ShownRows[Self]] = ShownRows()

    class Meta:
        abstract = True

    def validate_unique(self, exclude: Any = None) -> None:
        super().validate_unique(exclude)
        table = type(self)
        same = {name: getattr(self, name) for name in self.KNOWN_BY}
        if hides_rows() and all(same.values()):
            shown = table.objects.filter(**same).values("pk")
            if table._base_manager.filter(**same).exclude(pk__in=shown).exists():
                raise ValidationError(BEING_STORED)


class Replaceable(models.Model):
    """A new version stands beside the old one until a step has dealt with that. Constraints skip it."""

    replacing = models.BigIntegerField(null=True, editable=False, help_text="The id of the old version.")

    class Meta:
        abstract = True


def index_of_successors(name: str) -> models.Index:
    return models.Index(fields=["replacing"], condition=models.Q(replacing__isnull=False), name=name)


def up_to_date(rows: models.QuerySet[Row]) -> models.QuerySet[Row]:
    """Without those that an import has just replaced, and that do not say so yet."""
    if not hides_rows():
        return rows
    successors = rows.model._default_manager.filter(models.Q(replacing=models.OuterRef("pk")))
    # Asked once, which nearly always spares asking for each row.
    any_successor = models.Exists(rows.model._base_manager.filter(models.Q(replacing__isnull=False)))
    return rows.filter(~any_successor | ~models.Exists(successors))
