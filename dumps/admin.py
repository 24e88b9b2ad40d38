from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from battles.admin.base import RecordAdmin
from dumps.models import Dump, Source


@admin.register(Dump)
class DumpAdmin(RecordAdmin[Dump]):
    list_display = ["name", "cutoff"]
    fields = ["name", "cutoff"]


@admin.register(Source)
class SourceAdmin(RecordAdmin[Source]):
    list_display = ["name", "in_open_arena", "created_at"]
    fields = ["name", "credit", "in_open_arena", "created_at"]
    readonly_fields = ["name", "in_open_arena", "created_at"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("dumps.change_source")
