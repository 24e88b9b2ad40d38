"""Everyone who joined by an invitation, and what they did."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from battles.visibility import organised_by
from humaneval_ratings.errors import InputError
from infra.admin_pages import RecordAdmin, acting_user
from infra.site_address import site_address
from infra.spreadsheets import csv_response
from voting.admin.rulings import RULING_ACTIONS, Rules
from voting.models import Participant
from voting.participants import (
    has_abandoned,
    has_finished,
    may_see_weights,
    minutes_worked,
    participants_for,
    qualification_of,
    way_back_in,
    with_work,
    work_of,
)


class RoundFilter(admin.SimpleListFilter):
    title = parameter_name = "round"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        rounds = organised_by(acting_user(request)).exclude(opened_at=None).order_by("-id")
        return [(str(pk), name) for pk, name in rounds.values_list("pk", "name")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() is None:
            return queryset
        known = self.value() in dict(self.lookup_choices)
        return queryset.filter(invitation__round=self.value()) if known else queryset.none()


@admin.register(Participant)
class ParticipantAdmin(Rules, RecordAdmin[Participant]):
    token_field = "voter__token"
    list_display = ["__str__", "place", "progress", "minutes", "state", "code", "qualified", "is_excluded"]
    list_filter = [RoundFilter]
    search_fields = ["label", "=own_code"]
    search_help_text = "By their id, or by their own completion code."
    ordering = ["-id"]
    actions = ["export_work", "give_way_back", *RULING_ACTIONS]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Participant]:
        return with_work(participants_for(acting_user(request)), acting_user(request))

    def get_list_display(self, request: HttpRequest) -> Any:
        return [*self.list_display, *(["mean_weight"] if may_see_weights(acting_user(request)) else [])]

    def get_fields(self, request: HttpRequest, obj: Participant | None = None) -> Any:
        return ["label", *self.get_list_display(request)[1:], "joined_at", "code_shown_at"]

    def has_view_permission(self, request: HttpRequest, obj: Participant | None = None) -> bool:
        return request.user.has_perm("voting.view_invitation")

    def has_let_in_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("voting.change_invitation")

    @admin.display(description="Invitation")
    def place(self, participant: Participant) -> str:
        return f"{participant.invitation} ({participant.invitation.round or 'open arena'})"

    @admin.display(description="Votes", ordering="votes")
    def progress(self, participant: Participant) -> str:
        return f"{participant.votes:,} of {participant.invitation.quota:,}"

    @admin.display(description="Minutes", ordering="time")
    def minutes(self, participant: Any) -> str:
        return minutes_worked(participant)

    @admin.display(description="State")
    def state(self, participant: Participant) -> str:
        if has_finished(participant):
            state = "Finished" if participant.is_done else "Ran out of battles"
        elif participant.code_shown_at:
            state = "Came too late to vote"
        else:
            state = "Abandoned" if has_abandoned(participant) else "Not finished"
        return state if participant.voter.user_id else f"{state}; account deleted"

    @admin.display(description="Code", ordering="code_shown_at")
    def code(self, participant: Participant) -> str:
        return f"Shown: {participant.completion_code}" if participant.code_shown_at else "Not shown"

    @admin.display(description="Qualification")
    def qualified(self, participant: Participant) -> str:
        return qualification_of(participant).capitalize()

    @admin.display(description="Excluded")
    def is_excluded(self, participant: Any) -> str:
        return "Yes" if participant.excluded else "No"

    @admin.display(description="Mean weight", ordering="weight")
    def mean_weight(self, participant: Any) -> str:
        return "Not weighed" if participant.weight is None else f"{participant.weight:.2f}"

    @admin.action(description="Export as CSV", permissions=["view"])
    def export_work(self, request: HttpRequest, chosen: QuerySet[Participant]) -> HttpResponse:
        rows = Participant.objects.filter(pk__in=chosen.values("pk"))
        return csv_response("participants", work_of(rows, acting_user(request)))

    @admin.action(description="Give a way back in, from another browser", permissions=["let_in"])
    def give_way_back(self, request: HttpRequest, chosen: QuerySet[Participant]) -> None:
        if chosen.count() != 1:
            messages.error(request, "Choose one participant.")
            return
        participant = chosen.get()
        try:
            link = site_address(request) + way_back_in(participant, acting_user(request))
        except InputError as error:
            messages.error(request, str(error))
            return
        self.log_change(request, participant, "Gave a way back in.")
        told = "Send this to {}. It signs them in once, within three days: <code>{}</code>"
        self.message_user(request, format_html(told, participant, link))
