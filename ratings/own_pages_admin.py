from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from infra.staff_texts import language_field
from ratings.models import OwnPage
from ratings.pages.serving import kept_pages


class OwnPageForm(forms.ModelForm[OwnPage]):
    language = language_field()

    def clean_slug(self) -> str:
        return str(self.cleaned_data["slug"]).lower()


@admin.register(OwnPage)
class OwnPageAdmin(admin.ModelAdmin[OwnPage]):
    form = OwnPageForm
    fields = ["slug", "language", "title", "body", "in_footer", "legal"]
    list_display = ["title", "slug", "language", "in_footer", "changed_at"]
    ordering = ["slug", "language"]

    def save_model(self, request: HttpRequest, obj: OwnPage, form: Any, change: bool) -> None:
        obj.save()
        kept_pages.clear()  # in this process. The others follow within a minute.
