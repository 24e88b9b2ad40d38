"""Having the database refuse the values that a model's fields do not allow."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import CheckConstraint, Field, Model, Q

Table = TypeVar("Table", bound=Model)

# This refuses NaN too: PostgreSQL orders it above every number, and SQLite stores it as NULL.
WEIGHT_FROM_0_TO_1 = Q(weight__gte=0, weight__lte=1)


def check_values(*other_conditions: Q) -> Callable[[type[Table]], type[Table]]:
    """Give a model a check constraint for the choices of all its fields, and for any other conditions.

    It is one constraint, as SQLite rebuilds the table for each. It is a decorator, as a `Meta` cannot see the
    choices that are defined beside it. After a change of choices, `makemigrations` replaces the constraint.
    """

    def add_constraint(model: type[Table]) -> type[Table]:
        meta = model._meta
        choices = [_is_a_choice(field) for field in meta.fields if field.choices]
        check = CheckConstraint(condition=Q(*choices, *other_conditions), name=f"{meta.db_table}_values")
        meta.constraints = [*meta.constraints, check]
        meta.original_attrs["constraints"] = meta.constraints  # migrations see only the options named here
        return model

    return add_constraint


def _is_a_choice(field: "Field[Any, Any]") -> Q:
    values = [str(value) for value, _ in field.flatchoices]
    if field.blank:
        values.append("")
    # Not IN, for which SQLite builds a temporary index at every row that it writes.
    condition = Q()
    for value in values:
        condition |= Q((field.name, value))
    return condition


def in_words(error: ValidationError, subject: str = "") -> str:
    """Each cause after the name of its field, or else after `subject`."""
    by_field = error.message_dict if hasattr(error, "error_dict") else {subject: error.messages}
    return " ".join(f"{name}: {' '.join(messages)}".removeprefix(": ") for name, messages in by_field.items())
