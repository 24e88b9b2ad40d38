from collections.abc import Callable
from typing import TypeVar

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from humaneval_ratings.errors import InputError

Form = TypeVar("Form", bound=forms.Form)


def task_page(
    request: HttpRequest, title: str, permission: str, form_class: type[Form], run: Callable[[Form], str]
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
    return render(
        request, "admin/task.html", admin.site.each_context(request) | {"title": title, "form": form}
    )
