"""Habits that the admin pages share."""

from typing import Any, TypeVar

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Model
from django.http import HttpRequest

from battles.models.frozen import Freezable

Row = TypeVar("Row", bound=Model)
FreezableRow = TypeVar("FreezableRow", bound=Freezable)


def acting_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)  # the admin site lets no one else in
    return request.user


class FreezableAdmin(admin.ModelAdmin[FreezableRow]):
    def get_readonly_fields(self, request: HttpRequest, obj: FreezableRow | None = None) -> tuple[str, ...]:
        return (*self.readonly_fields, *(obj.frozen_fields() if obj else ()))


class RecordAdmin(admin.ModelAdmin[Row]):
    """Rows that only the product writes."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
