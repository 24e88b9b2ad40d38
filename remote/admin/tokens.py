"""Every member of staff makes and revokes their own tokens. An admin can revoke anyone's."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from rest_framework_api_key.admin import APIKeyModelAdmin  # noqa: F401  (it registers the table below)
from rest_framework_api_key.models import APIKey

from battles.visibility import sees_everything
from infra.admin_pages import acting_user
from remote.models import Token
from remote.tokens import MOST_DAYS, USUAL_DAYS, issue

admin.site.unregister(APIKey)  # the library's own keys belong to no user, and open nothing here


class TokenForm(forms.ModelForm[Token]):
    name = forms.CharField(max_length=50, help_text="What it is for, such as “nightly CI”.")
    days = forms.IntegerField(
        min_value=1, max_value=MOST_DAYS, initial=USUAL_DAYS, help_text="How long it lasts."
    )


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    form = TokenForm
    list_display = ["name", "prefix", "user", "read_only", "state", "expiry_date", "last_used_at"]
    list_select_related = ["user"]
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        user = acting_user(request)
        tokens: QuerySet[Token] = Token.objects.all()
        return tokens if sees_everything(user) else tokens.filter(user=user)

    def get_fields(self, request: HttpRequest, obj: Token | None = None) -> list[Any]:
        return list(self.list_display) if obj else ["name", "read_only", "days"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        """For deleting a user, whose tokens go along."""
        return request.user.has_perm("auth.delete_user")

    def save_model(self, request: HttpRequest, obj: Token, form: Any, change: bool) -> None:
        obj.user = acting_user(request)
        secret = issue(obj, form.cleaned_data["days"])
        shown = format_html("Copy your token now, as it cannot be shown again: <code>{}</code>", secret)
        self.message_user(request, shown, messages.WARNING)

    def response_add(self, request: HttpRequest, obj: Token, post_url_continue: Any = None) -> HttpResponse:
        return redirect("admin:remote_token_changelist")

    @admin.display(description="State")
    def state(self, token: Token) -> str:
        return "Revoked" if token.revoked else "Expired" if token.has_expired else "Valid"

    @admin.action(description="Revoke", permissions=["view"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[Token]) -> None:
        self.message_user(request, f"Tokens revoked: {chosen.filter(revoked=False).update(revoked=True)}.")
