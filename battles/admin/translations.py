from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from battles.admin.turns import TurnsField, show_content, turns_contain
from battles.models import Prompt, Translation
from battles.staging.steps import take_steps_left
from battles.translating.importing import replace_translations
from battles.visibility import dimensions_for, translations_for
from infra.admin_pages import acting_user


class TranslationForm(forms.ModelForm[Translation]):
    turns = TurnsField(label="Translation")

    def clean(self) -> dict[str, Any] | None:
        prompt, turns = (
            self.cleaned_data.get("prompt") or self.instance.prompt,
            self.cleaned_data.get("turns"),
        )
        if turns and len(turns) != (wanted := len(prompt.turns) if prompt else 1):
            self.add_error("turns", f"The original has {wanted} turn{'s' * (wanted > 1)}.")
        return super().clean()


@admin.register(Translation)
class TranslationAdmin(admin.ModelAdmin[Translation]):
    """An import's new version has a row of its own only until a step moves it, so pages take those first."""

    form = TranslationForm
    list_display = ["of", "language", "machine_made", "corrected_by"]
    list_filter = ["language", "machine_made"]
    list_select_related = ["prompt", "dimension", "corrected_by"]
    search_fields = ["turns", "prompt__turns", "=prompt__key", "dimension__name"]
    autocomplete_fields = ["prompt"]
    readonly_fields = ["original", "made_by", "corrected_by"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Translation]:
        return translations_for(acting_user(request))

    def changelist_view(self, *args: Any, **kwargs: Any) -> HttpResponse:
        take_steps_left(replace_translations)
        return super().changelist_view(*args, **kwargs)

    def change_view(self, *args: Any, **kwargs: Any) -> HttpResponse:
        take_steps_left(replace_translations)
        return super().change_view(*args, **kwargs)

    def delete_view(self, *args: Any, **kwargs: Any) -> HttpResponse:
        take_steps_left(replace_translations)
        return super().delete_view(*args, **kwargs)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Translation], search_term: str
    ) -> tuple[QuerySet[Translation], bool]:
        for word in search_term.split():
            texts = turns_contain("turns", word) | turns_contain("prompt__turns", word)
            queryset = queryset.filter(texts | Q(prompt__key=word) | Q(dimension__name__icontains=word))
        return queryset, False

    def get_fields(self, request: HttpRequest, obj: Translation | None = None) -> list[Any]:
        if obj is None:
            return ["prompt", "dimension", "language", "turns", "machine_made"]
        return ["original", "turns", "machine_made", "made_by", "corrected_by"]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "prompt":  # voters' own prompts are private
            kwargs["queryset"] = Prompt.objects.exclude(origin=Prompt.Origin.AD_HOC)
        if db_field.name == "dimension":
            kwargs["queryset"] = dimensions_for(acting_user(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: Translation, form: Any, change: bool) -> None:
        obj.corrected_by = acting_user(request)
        obj.save()

    @admin.display(description="Of")
    def of(self, translation: Translation) -> str:
        return str(translation.prompt or f"The criterion of {translation.dimension}")

    @admin.display(description="Original")
    def original(self, translation: Translation) -> str:
        if translation.dimension:
            return translation.dimension.criterion
        return show_content(translation.prompt) if translation.prompt else ""
