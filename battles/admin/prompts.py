from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path

from battles.admin.coverage import coverage_view
from battles.admin.discards import Discards
from battles.admin.exports import export_actions
from battles.admin.gated import GatedAdmin
from battles.admin.imports import PromptUpload, upload_view
from battles.admin.takedowns import TakesDown
from battles.admin.turns import TurnsField, rendered, show_content, show_context, turns_contain
from battles.copies import prompts_reading
from battles.exporting import prompt_records
from battles.models import Category, Output, Prompt, PromptSet, Tag
from battles.models.staged import up_to_date
from battles.pool import current_prompts
from battles.review import decide_prompts, switch_prompts
from battles.takedowns import hold_off_takedowns, is_taken_down
from battles.visibility import outputs_for
from infra.admin_pages import FreezableAdmin, acting_user


@admin.register(Category)
class CategoryAdmin(GatedAdmin, FreezableAdmin[Category]):
    list_display = ["name", "modality"]
    search_fields = ["name"]


def _switch(name: str, label: str, fate: str, **setting: bool) -> Callable[..., None]:
    """An action for prompts, or for all the prompts of some sets."""

    @admin.action(description=label, permissions=["change"])
    def switch(model_admin: admin.ModelAdmin[Any], request: HttpRequest, chosen: QuerySet[Any]) -> None:
        column = "pk__in" if chosen.model is Prompt else "prompt_set__in"
        prompts = Prompt.objects.filter(Q((column, chosen.values("pk"))))
        model_admin.message_user(request, f"Prompts {fate}: {switch_prompts(prompts, **setting):,}.")

    switch.__name__ = name
    return switch


SWITCHES = [
    _switch(
        "publish_labels",
        "Publish their ids and tags",
        "whose ids and tags will be in the next dump",
        labels_public=True,
    ),
    _switch(
        "withhold_labels",
        "Keep their ids and tags private",
        "whose ids and tags stay out of later dumps",
        labels_public=False,
    ),
    _switch("keep_for_rounds", "Keep for rounds only", "now out of the open arena", rounds_only=True),
    _switch("open_to_arena", "Use in the open arena too", "now open to the open arena", rounds_only=False),
]


@admin.register(Tag)
class NameAdmin(GatedAdmin):
    search_fields = ["name"]


@admin.register(PromptSet)
class PromptSetAdmin(Discards, NameAdmin):
    from_output, from_prompt = "prompt__prompt_set", "prompt_set"
    actions = SWITCHES


class PromptForm(forms.ModelForm[Prompt]):
    turns = TurnsField(label="Text", help_text="Save to get a box for one more turn.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "turns" in self.instance.frozen_fields():
            self.fields.pop("turns", None)

    def _written(self, turns: list[str] | None) -> Prompt:
        stored = self.instance
        return Prompt(turns=turns or stored.turns or [], context=stored.context, attachment=stored.attachment)

    def clean_turns(self) -> list[str]:
        written = self._written(self.cleaned_data["turns"])
        written.derive()
        if is_taken_down(written):
            raise forms.ValidationError("This text was taken down, and cannot be stored again.")
        return list(written.turns)

    def clean(self) -> dict[str, Any] | None:
        given = self.cleaned_data
        if "prompt_set" in given and "key" in given and self.instance.replaced_at is None:
            key = given["key"] or self._written(given.get("turns")).key_by_content
            # An import may be about to show it.
            same = Prompt._base_manager.filter(prompt_set=given["prompt_set"], key=key, replaced_at=None)
            if same.exclude(pk__in=filter(None, (self.instance.pk, self.instance.replacing))).exists():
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
class PromptAdmin(Discards, TakesDown, FreezableAdmin[Prompt]):
    from_output = "prompt"
    form = PromptForm
    list_display = ["__str__", "shown_status", "category", "output_count", "decision"]
    list_filter = [
        "status",
        DuplicateFilter,
        "category",
        "prompt_set",
        "tags",
        "labels_public",
        "rounds_only",
    ]
    list_select_related = ["category", "decided_by"]
    search_fields = ["turns", "=key"]
    autocomplete_fields = ["tags"]
    readonly_fields = ["decision", "rounds_only"]
    ordering = ["-id"]
    actions = [
        _decision(Prompt.Status.APPROVED, "Approve"),
        _decision(Prompt.Status.REJECTED, "Reject"),
        _decision(Prompt.Status.SUBMITTED, "Submit for review"),
        _decision(Prompt.Status.DRAFT, "Return to draft"),
        _decision(Prompt.Status.RETIRED, "Retire"),
        *SWITCHES,
        "take_down",
        *export_actions(
            "prompts", lambda chosen: prompt_records(chosen.prefetch_related("tags").order_by("id"))
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Prompt]:
        curated = up_to_date(Prompt.objects.filter(origin=Prompt.Origin.CURATED))
        copies = prompts_reading(OuterRef("fingerprint")).exclude(pk=OuterRef("pk"))
        twins = copies & current_prompts()
        visible = outputs_for(acting_user(request)).filter(prompt=OuterRef("pk"))
        outputs = visible.values("prompt").annotate(total=Count("id"))
        counted = curated.annotate(has_twin=Exists(twins), output_total=Subquery(outputs.values("total")))
        return counted.order_by("-id")

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        private = Prompt.objects.filter(origin=Prompt.Origin.CURATED, labels_public=False)
        return super().changelist_view(request, {"private_labels": private.count(), **(extra_context or {})})

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if (prompt := kwargs.get("obj")) and request.user.has_perm("battles.view_output"):
            outputs = (
                outputs_for(acting_user(request)).filter(prompt=prompt).exclude(status=Output.Status.REPLACED)
            )
            outputs = outputs.select_related("contestant", "settings").order_by("contestant__name", "id")
            context["answers"] = [rendered(output) for output in outputs]
        return super().render_change_form(request, context, *args, **kwargs)

    def hold(self, row: Prompt) -> None:
        hold_off_takedowns()
        super().hold(row)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Prompt], search_term: str
    ) -> tuple[QuerySet[Prompt], bool]:
        for word in search_term.split():
            queryset = queryset.filter(
                turns_contain("turns", word) | turns_contain("context", word) | Q(key=word)
            )
        return queryset, False

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("import/", guarded(upload_view), {"form_class": PromptUpload}, "import_prompts"),
            path("coverage/", guarded(coverage_view), name="coverage"),
            *super().get_urls(),
        ]

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs["choices"] = [choice for choice in db_field.choices if choice[0] != Prompt.Status.TAKEN_DOWN]
        return super().formfield_for_choice_field(db_field, request, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Prompt | None = None) -> bool:
        erased = obj is not None and obj.status == Prompt.Status.TAKEN_DOWN
        return not erased and super().has_change_permission(request, obj)

    def get_fields(self, request: HttpRequest, obj: Prompt | None = None) -> list[Any]:
        fixed = obj and ("turns" in obj.frozen_fields() or not self.has_change_permission(request, obj))
        decided = ["decision", "rounds_only"] if obj else []
        text = ["text"] if fixed else ["turns"]
        if obj and obj.context and not fixed:
            text.insert(0, "shown_context")
        return [*text, "category", "prompt_set", "key", "tags", "status", *decided]

    def get_readonly_fields(self, request: HttpRequest, obj: Prompt | None = None) -> tuple[str, ...]:
        replaced = ("status",) if obj and obj.replaced_at else ()
        return (*super().get_readonly_fields(request, obj), "text", "shown_context", *replaced)

    def save_model(self, request: HttpRequest, obj: Prompt, form: Any, change: bool) -> None:
        if obj.replaced_at:  # its form has no status
            obj.save()
            return
        wanted, obj.status = Prompt.Status(obj.status), form.initial.get("status", Prompt.Status.DRAFT)
        obj.save()
        decide_prompts(Prompt.objects.filter(pk=obj.pk), wanted, acting_user(request))

    @admin.display(description="Text")
    def text(self, prompt: Prompt) -> str:
        return show_content(prompt)

    @admin.display(description="Context")
    def shown_context(self, prompt: Prompt) -> str:
        return show_context(prompt)

    @admin.display(description="Outputs", ordering="output_total")
    def output_count(self, prompt: Any) -> int:
        return int(prompt.output_total or 0)

    @admin.display(description="Status", ordering="status")
    def shown_status(self, prompt: Any) -> str:
        return f"{prompt.get_status_display()}{', duplicate' if prompt.has_twin else ''}"

    @admin.display(description="Decided", ordering="decided_at")
    def decision(self, prompt: Prompt) -> str:
        who = f" by {prompt.decided_by}" if prompt.decided_by else ""
        return f"{prompt.decided_at:%Y-%m-%d}{who}" if prompt.decided_at else ""
