from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from battles.admin.base import FreezableAdmin, acting_user
from battles.admin.turns import TurnsField, plain_turns
from battles.models import Category, Prompt, PromptSet, Tag
from battles.review import decide_prompts
from battles.texts import fingerprint


@admin.register(Category)
class CategoryAdmin(FreezableAdmin[Category]):
    list_display = ["name", "modality"]
    search_fields = ["name"]


@admin.register(PromptSet, Tag)
class NameAdmin(admin.ModelAdmin[Any]):
    search_fields = ["name"]


class PromptForm(forms.ModelForm[Prompt]):
    turns = TurnsField(label="Text", help_text="Save to get a box for one more turn.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "turns" in self.instance.frozen_fields():
            self.fields.pop("turns", None)

    def clean(self) -> dict[str, Any] | None:
        given = self.cleaned_data
        if "prompt_set" in given and "key" in given and self.instance.replaced_at is None:
            key = given["key"] or fingerprint(given.get("turns") or self.instance.turns or [])[:12]
            if given["prompt_set"].prompts.filter(key=key, replaced_at=None).exclude(pk=self.instance.pk):
                self.add_error("key", f"The set already has this {'id' if given['key'] else 'text'}.")
        return super().clean()


class DuplicateFilter(admin.SimpleListFilter):
    title = "duplicates"
    parameter_name = "duplicate"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Same text as another prompt")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(has_twin=True) if self.value() else queryset


def _decision(status: Prompt.Status, label: str) -> Callable[..., None]:
    @admin.action(description=label, permissions=["change"])
    def decide(model_admin: admin.ModelAdmin[Prompt], request: HttpRequest, chosen: QuerySet[Prompt]) -> None:
        moved = decide_prompts(
            Prompt.objects.filter(pk__in=chosen.values("pk")), status, acting_user(request)
        )
        model_admin.message_user(request, f"Prompts now {status.label.lower()}: {moved:,}.")

    decide.__name__ = f"mark_{status.value}"
    return decide


@admin.register(Prompt)
class PromptAdmin(FreezableAdmin[Prompt]):
    form = PromptForm
    list_display = ["__str__", "status", "category", "prompt_set", "output_count", "duplicate", "decided_by"]
    list_filter = ["status", DuplicateFilter, "category", "prompt_set", "tags"]
    list_select_related = ["category", "prompt_set", "decided_by"]
    search_fields = ["turns", "=key"]
    autocomplete_fields = ["tags"]
    readonly_fields = ["decided_by", "decided_at"]
    ordering = ["-id"]
    actions = [
        _decision(Prompt.Status.APPROVED, "Approve"),
        _decision(Prompt.Status.REJECTED, "Reject"),
        _decision(Prompt.Status.SUBMITTED, "Submit for review"),
        _decision(Prompt.Status.DRAFT, "Return to draft"),
        _decision(Prompt.Status.RETIRED, "Retire"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Prompt]:
        curated = Prompt.objects.filter(origin=Prompt.Origin.CURATED)
        twins = curated.filter(~Q(pk=OuterRef("pk")), fingerprint=OuterRef("fingerprint"), replaced_at=None)
        return curated.annotate(has_twin=Exists(twins), output_total=Count("outputs", distinct=True))

    def get_fields(self, request: HttpRequest, obj: Prompt | None = None) -> list[Any]:
        fixed = obj and ("turns" in obj.frozen_fields() or not self.has_change_permission(request, obj))
        decided = ["decided_by", "decided_at"] if obj else []
        return ["text" if fixed else "turns", "category", "prompt_set", "key", "tags", "status", *decided]

    def get_readonly_fields(self, request: HttpRequest, obj: Prompt | None = None) -> tuple[str, ...]:
        replaced = ("status",) if obj and obj.replaced_at else ()
        return (*super().get_readonly_fields(request, obj), "text", *replaced)

    def save_model(self, request: HttpRequest, obj: Prompt, form: Any, change: bool) -> None:
        wanted, obj.status = Prompt.Status(obj.status), form.initial.get("status", Prompt.Status.DRAFT)
        obj.save()
        decide_prompts(Prompt.objects.filter(pk=obj.pk), wanted, acting_user(request))

    @admin.display(description="Text")
    def text(self, prompt: Prompt) -> str:
        return plain_turns(prompt.turns)

    @admin.display(description="Outputs", ordering="output_total")
    def output_count(self, prompt: Any) -> int:
        return int(prompt.output_total)

    @admin.display(description="Duplicate", ordering="has_twin")
    def duplicate(self, prompt: Any) -> str:
        return "duplicate" if prompt.has_twin else ""
