from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from voting.eligibility import provisional_window
from voting.models import Voter


@admin.register(Voter)
class VoterAdmin(admin.ModelAdmin[Voter]):
    list_display = ["__str__", "votes_cast", "votes_count", "window_waived", "joined_at"]
    list_filter = ["window_waived"]
    list_select_related = ["user"]
    search_fields = ["user__username"]
    fields = ["user", "joined_at", "consented_at", "votes_cast", "window_waived"]
    readonly_fields = ["user", "joined_at", "consented_at", "votes_cast"]
    actions = ["waive_window"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Voter | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Voter, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)  # the voter may be voting meanwhile

    @admin.display(description="New votes count", boolean=True)
    def votes_count(self, voter: Voter) -> bool:
        return provisional_window(voter, timezone.now()) is None

    @admin.action(description="Waive the provisional window", permissions=["change"])
    def waive_window(self, request: HttpRequest, chosen: QuerySet[Voter]) -> None:
        for voter in chosen.filter(window_waived=False):
            self.log_change(request, voter, "Waived the provisional window.")
        self.message_user(request, f"Voters whose next votes count: {chosen.update(window_waived=True)}.")
