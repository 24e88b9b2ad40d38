from typing import Any

import allauth.mfa.admin  # noqa: F401  (its page is replaced below)
from allauth.mfa.models import Authenticator
from django.contrib import admin
from django.contrib.admin.options import TO_FIELD_VAR
from django.contrib.admin.utils import unquote
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

import ratings.own_pages_admin  # noqa: F401  (Django looks only for modules named admin)
from infra.admin_pages import RecordAdmin, TickBoxes
from voting.account.personal_data import delete_account, forget_questions

admin.site.unregister([Authenticator, Group, User])


@admin.register(User)
class UserAdmin(TickBoxes[User], auth_admin.UserAdmin):  # type: ignore[type-arg]
    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """Django deletes in one transaction, so what needs turns comes before it."""
        user = self.get_object(request, unquote(object_id))
        if user and _confirms_by_id(request) and self._may_delete(request, user):
            forget_questions(user)
        return super().delete_view(request, object_id, extra_context)

    def _may_delete(self, request: HttpRequest, user: User) -> bool:
        if not self.has_delete_permission(request, user):
            return False
        _, _, permissions_lacking, protected = self.get_deleted_objects([user], request)
        return not (permissions_lacking or protected)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in list(queryset):
            delete_account(user)


def _confirms_by_id(request: HttpRequest) -> bool:
    """A pop-up may name the user by another field."""
    return bool(request.POST) and TO_FIELD_VAR not in {*request.POST, *request.GET}


@admin.register(Group)
class GroupAdmin(TickBoxes[Group], auth_admin.GroupAdmin):
    pass


@admin.register(Authenticator)
class AuthenticatorAdmin(RecordAdmin[Authenticator]):
    """An admin can remove the factors of someone who has lost them, and never sees their secrets."""

    fields = list_display = ("user", "type", "created_at", "last_used_at")
    search_fields = ("user__username",)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)
