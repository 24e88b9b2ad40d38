from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from battles.admin.base import FreezableAdmin
from battles.models import Contestant
from battles.review import reinstate_models, retire_models


@admin.register(Contestant)
class ContestantAdmin(FreezableAdmin[Contestant]):
    list_display = ["name", "maker", "licence", "output_count", "entered_at", "retired_at"]
    list_filter = [("retired_at", admin.EmptyFieldListFilter), "maker"]
    search_fields = ["name", "maker"]
    readonly_fields = ["entered_at", "retired_at"]
    ordering = ["name"]
    actions = ["retire", "reinstate"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Contestant]:
        return super().get_queryset(request).annotate(output_total=Count("outputs"))

    def has_delete_permission(self, request: HttpRequest, obj: Contestant | None = None) -> bool:
        return not (obj and obj.entered_at) and super().has_delete_permission(request, obj)

    @admin.display(description="Outputs", ordering="output_total")
    def output_count(self, contestant: Any) -> int:
        return int(contestant.output_total)

    @admin.action(description="Retire: no new battles, and the record stays", permissions=["change"])
    def retire(self, request: HttpRequest, chosen: QuerySet[Contestant]) -> None:
        self.message_user(request, f"Models retired: {retire_models(chosen)}.")

    @admin.action(description="Bring back from retirement", permissions=["change"])
    def reinstate(self, request: HttpRequest, chosen: QuerySet[Contestant]) -> None:
        self.message_user(request, f"Models brought back: {reinstate_models(chosen)}.")
