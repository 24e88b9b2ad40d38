"""Saving a consent text adds a version. The earlier ones stay, as people agreed to them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from infra.staff_texts import language_field
from voting.consent import put_in_force
from voting.models import ConsentText


class ConsentTextForm(forms.ModelForm[ConsentText]):
    language = language_field()


@admin.register(ConsentText)
class ConsentTextAdmin(admin.ModelAdmin[ConsentText]):
    form = ConsentTextForm
    fieldsets = [
        (
            None,
            {
                "fields": ["language", "statement"],
                "description": "Saving makes a new version. Whoever agreed to this language's last one, "
                "or to the arena's own words, is asked again before their next vote.",
            },
        )
    ]
    list_display = ["__str__", "statement", "in_force", "agreed", "written_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ConsentText]:
        return ConsentText.objects.annotate(agreed=Count("agreements")).order_by("-id")

    @admin.display(description="In force", boolean=True)
    def in_force(self, text: ConsentText) -> bool:
        return text.replaced_at is None

    @admin.display(description="Agreements")
    def agreed(self, text: Any) -> str:
        return f"{text.agreed:,}"

    def has_change_permission(self, request: HttpRequest, obj: ConsentText | None = None) -> bool:
        return not (obj and obj.replaced_at) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: ConsentText | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: ConsentText, form: Any, change: bool) -> None:
        wording = {"language": obj.language, "statement": obj.statement}
        saved = ConsentText.objects.filter(replaced_at=None, **wording).first()
        if saved is None:
            saved = ConsentText(**wording)
            self.message_user(request, f"Voters who will be asked again: {put_in_force(saved):,}.")
        obj.pk = saved.pk
