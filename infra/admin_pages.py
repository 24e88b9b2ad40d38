"""What the admin's pages share: kinds of table, a page that asks for a reason, and a page with one form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import label_for_field
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from humaneval_ratings.errors import InputError

Row = TypeVar("Row", bound=Model)
Form = TypeVar("Form", bound=forms.Form)
View = TypeVar("View", bound=Callable[..., HttpResponseBase])
MAX_UPLOAD_BYTES = 50_000_000


def acting_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)  # the admin site lets no one else in
    return request.user


@dataclass(frozen=True)
class StaffPage:
    """A page of the admin that belongs to no one table."""

    route: str
    name: str
    view: Callable[..., HttpResponseBase]
    allows: Callable[[User], bool]


STAFF_PAGES: dict[str, StaffPage] = {}


def staff_page(route: str, name: str, allows: Callable[[User], bool]) -> Callable[[View], View]:
    def register(view: View) -> View:
        def guarded(request: HttpRequest, **parts: Any) -> HttpResponseBase:
            if not allows(acting_user(request)):
                raise PermissionDenied
            return view(request, **parts)

        STAFF_PAGES[name] = StaffPage(route, name, guarded, allows)
        return view

    return register


def staff_render(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, template, admin.site.each_context(request) | context)


class FreezableAdmin(admin.ModelAdmin[Row]):
    """For rows that list their `frozen_fields()`."""

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return (*self.readonly_fields, *(obj.frozen_fields() if obj else ()))

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Row | None:
        """Saving writes the whole row, so no one else may change it between this and the save."""
        row = super().get_object(request, object_id, from_field)
        if row is None or request.method != "POST" or not connection.in_atomic_block:
            return row
        self.hold(row)
        return super().get_object(request, object_id, from_field)

    def hold(self, row: Row) -> None:
        list(self.model._base_manager.filter(pk=row.pk).select_for_update(no_key=True).values("pk"))

    def response_change(self, request: HttpRequest, obj: Row) -> HttpResponse:
        too_late = [name for name in self.get_readonly_fields(request, obj) if name in request.POST]
        if too_late:
            labels = ", ".join(str(label_for_field(name, self.model, self)) for name in too_late)
            messages.warning(
                request,
                f"{obj} went on the record while you were editing, so these were not saved: {labels}.",
            )
        return super().response_change(request, obj)


class TickBoxes(admin.ModelAdmin[Row]):
    """In the place of Django's two lists with arrows between them, which a screen reader cannot follow."""

    filter_horizontal = ()

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs["widget"] = forms.CheckboxSelectMultiple(attrs={"class": "tick-boxes"})
        return super().formfield_for_manytomany(db_field, request, **kwargs)


class RecordAdmin(admin.ModelAdmin[Row]):
    """Rows that only the product writes."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=500, widget=forms.Textarea(attrs={"rows": 3, "class": "vLargeTextField"})
    )


def ask_for_reason(request: HttpRequest, title: str, explanation: str) -> str | HttpResponse:
    """For a grave admin action: the reason once it is given, and until then the page that asks for it."""
    form = ReasonForm(request.POST if "reason" in request.POST else None)
    if form.is_valid():
        return str(form.cleaned_data["reason"])
    repeated = [
        (name, value)
        for name in ("action", "select_across", "_selected_action")
        for value in request.POST.getlist(name)
    ]
    context = {"title": title, "explanation": explanation, "form": form, "repeated": repeated}
    return staff_render(request, "admin/reason.html", context)


def task_page(
    request: HttpRequest,
    title: str,
    permission: str,
    form_class: Callable[..., Form],
    run: Callable[[Form], str],
) -> HttpResponse:
    """An admin page with one form. `run` returns the message to show on the list one level up."""
    if not request.user.has_perm(permission):
        raise PermissionDenied
    form = form_class(request.POST, request.FILES) if request.method == "POST" else form_class()
    if form.is_valid():
        try:
            messages.success(request, run(form))
            return redirect("../")
        except InputError as error:
            form.add_error(None, f"Nothing was stored: {error}")
    return staff_render(request, "admin/task.html", {"title": title, "form": form})
