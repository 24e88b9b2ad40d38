from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet, URLField, Value
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from battles.visibility import organised_by
from infra.admin_pages import acting_user
from infra.site_address import site_address
from infra.spreadsheets import csv_response
from voting.invitations import carry_over_from, join_path, places_taken, why_too_late
from voting.models import Invitation
from voting.participants import work_done
from voting.visibility import invitations_for, may_invite_to_open_arena


class InvitationForm(forms.ModelForm[Invitation]):
    def clean(self) -> dict[str, Any] | None:
        round_ = self.cleaned_data.get("round")
        if round_ and (why := why_too_late(round_, self.cleaned_data.get("covers_extensions", False))):
            self.add_error("round", why)
        return super().clean()


@admin.register(Invitation)
class InvitationAdmin(admin.ModelAdmin[Invitation]):
    form = InvitationForm
    formfield_overrides = {URLField: {"assume_scheme": "https"}}
    list_display = ["name", "round", "link", "joined", "quota", "active"]
    list_select_related = ["round", "original"]
    actions = ["export_work"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Invitation]:
        site = Value(site_address(request))  # a column is not given the request
        return invitations_for(acting_user(request)).annotate(site=site)

    def get_readonly_fields(self, request: HttpRequest, obj: Invitation | None = None) -> list[str]:
        if obj and obj.original_id:
            return ["round", "link", "places", "active", "covers_extensions"]
        return ["round", "link"] if obj else []

    def save_model(self, request: HttpRequest, obj: Invitation, form: Any, change: bool) -> None:
        obj.save()
        carry_over_from(obj)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        user = acting_user(request)
        kwargs["queryset"] = organised_by(user)
        if not may_invite_to_open_arena(user):
            kwargs |= {"required": True, "help_text": "One of your rounds."}
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    @admin.display(description="Link")
    def link(self, invitation: Any) -> str:
        return format_html('<a href="{0}">{0}</a>', invitation.site + join_path(invitation))

    @admin.display(description="Joined")
    def joined(self, invitation: Invitation) -> str:
        return f"{places_taken(invitation)} of {invitation.places}"

    @admin.action(description="Export the work done, as CSV", permissions=["view"])
    def export_work(self, request: HttpRequest, chosen: QuerySet[Invitation]) -> HttpResponse:
        return csv_response("work", work_done(list(chosen), acting_user(request)))
