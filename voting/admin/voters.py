from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from voting.admin.rulings import RULING_ACTIONS, Rules
from voting.eligibility import provisional_window
from voting.models import Voter
from voting.qualification import allow_another_attempt, exempt


@admin.register(Voter)
class VoterAdmin(Rules):
    list_display = ["__str__", "votes_cast", "past_window", "qualification", "joined_at"]
    list_filter = ["is_guest", "window_waived", "qualification"]
    list_select_related = ["user"]
    search_fields = ["user__username"]
    fields = [
        "user",
        "joined_at",
        "consented_at",
        "agreed_to",
        "votes_cast",
        "qualification",
        "window_waived",
    ]
    readonly_fields = ["user", "joined_at", "consented_at", "agreed_to", "votes_cast", "qualification"]
    actions = ["waive_window", "exempt_voters", "try_again", *RULING_ACTIONS]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Voter | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Voter, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)  # the voter may be voting meanwhile

    @admin.display(description="Agreed to")
    def agreed_to(self, voter: Voter) -> str:
        agreements = voter.agreements.select_related("text").order_by("id")
        listed = "; ".join(f"{each}, on {each.agreed_at:%Y-%m-%d}" for each in agreements)
        return listed or "The arena's own text"

    @admin.display(description="Past the window", boolean=True)
    def past_window(self, voter: Voter) -> bool:
        return provisional_window(voter, timezone.now()) is None

    @admin.action(description="Waive the provisional window", permissions=["change"])
    def waive_window(self, request: HttpRequest, chosen: QuerySet[Voter]) -> None:
        for voter in chosen.filter(window_waived=False):
            self.log_change(request, voter, "Waived the provisional window.")
        self.message_user(request, f"Windows waived: {chosen.update(window_waived=True)}.")

    @admin.action(description="Exempt from qualification", permissions=["change"])
    def exempt_voters(self, request: HttpRequest, chosen: QuerySet[Voter]) -> None:
        for voter in chosen:
            self.log_change(request, voter, "Exempted from qualification.")
        self.message_user(request, f"Voters exempted: {exempt(chosen)}.")

    @admin.action(description="Allow another attempt at qualification", permissions=["change"])
    def try_again(self, request: HttpRequest, chosen: QuerySet[Voter]) -> None:
        for voter in chosen.filter(qualification=Voter.Qualification.FAILED):
            self.log_change(request, voter, "Allowed another attempt at qualification.")
        self.message_user(request, f"Voters who can try again: {allow_another_attempt(chosen)}.")
