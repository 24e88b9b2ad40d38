from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from battles.admin.turns import TurnsField, show_content
from battles.visibility import dimensions_for, released_models
from humaneval_ratings.errors import InputError
from infra.admin_pages import acting_user, task_page
from voting.gold.making import (
    UNANIMOUS_VOTES,
    GoldTexts,
    copy_unanimous_battles,
    make_gold_task,
    replace_retired_authors,
)
from voting.gold.serving import stalled_tasks
from voting.models import GoldTask, Winner
from voting.visibility import gold_tasks_for

STAND_IN = "Shown at the reveal. Left empty, a model in play stands in."


class GoldForm(forms.Form):
    prompt = TurnsField()
    first = TurnsField(label="First output")
    second = TurnsField(label="Second output")
    answer = forms.ChoiceField(choices=GoldTask.Answer.choices)
    first_model = forms.ModelChoiceField(released_models(), required=False, help_text=STAND_IN)
    second_model = forms.ModelChoiceField(released_models(), required=False)

    def __init__(self, *args: Any, user: User) -> None:
        super().__init__(*args)
        self.fields["dimension"] = forms.ModelChoiceField(
            dimensions_for(user), required=False, empty_label="Overall preference"
        )

    def run(self) -> str:
        given = self.cleaned_data
        texts = GoldTexts(
            prompt=given["prompt"],
            outputs=(given["first"], given["second"]),
            answer=GoldTask.Answer(given["answer"]),
            authors=(given["first_model"], given["second_model"]),
            dimension=given["dimension"],
        )
        return "Gold task added." if make_gold_task(texts) else "That gold task exists already."


class CopyForm(forms.Form):
    least_votes = forms.IntegerField(
        min_value=2,
        max_value=1000,
        initial=UNANIMOUS_VOTES,
        help_text="Battles with this many eligible votes, all for one output, become gold tasks.",
    )

    def run(self) -> str:
        return f"Gold tasks copied: {copy_unanimous_battles(self.cleaned_data['least_votes'])}."


@admin.register(GoldTask)
class GoldTaskAdmin(admin.ModelAdmin[GoldTask]):
    list_display = ["prompt_text", "criterion", "record", "state"]
    list_filter = ["flagged", "active"]
    list_select_related = ["battle__prompt", "battle__dimension"]
    fields = ["question", "first_output", "second_output", "translations", "answer", "active", "flagged"]
    readonly_fields = ["question", "first_output", "second_output", "translations"]
    ordering = ["-flagged", "id"]
    actions = ["stand_in"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[GoldTask]:
        right = Q(showings__vote__winner=F("answer")) | Q(
            showings__vote__winner=Winner.BOTH_BAD, answer="tie"
        )
        return gold_tasks_for(acting_user(request)).annotate(
            answers=Count("showings__vote"),
            passes=Count("showings__vote", filter=right),
            stalled=Exists(stalled_tasks().filter(pk=OuterRef("pk"))),
        )

    def get_urls(self) -> list[URLPattern]:
        return [
            path("copy/", self.admin_site.admin_view(self.copy_view), name="copy_gold"),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form = partial(GoldForm, user=acting_user(request))
        return task_page(request, "Add gold task", "voting.add_goldtask", form, GoldForm.run)

    def copy_view(self, request: HttpRequest) -> HttpResponse:
        return task_page(request, "Copy unanimous battles", "voting.add_goldtask", CopyForm, CopyForm.run)

    @admin.display(description="Prompt")
    def prompt_text(self, task: GoldTask) -> str:
        return str(task.battle.prompt)

    @admin.display(description="Dimension")
    def criterion(self, task: GoldTask) -> str:
        return str(task.battle.dimension or "Overall preference")

    @admin.display(description="State")
    def state(self, task: Any) -> str:
        if task.stalled:
            return "Out of service: a model is retired, or a text is out of play"
        return "Flagged" if task.flagged else "Active" if task.active else "Off"

    @admin.action(description="Let models in play stand in for retired ones", permissions=["change"])
    def stand_in(self, request: HttpRequest, chosen: QuerySet[GoldTask]) -> None:
        try:
            self.message_user(request, f"Tasks with new stand-ins: {replace_retired_authors(chosen)}.")
        except InputError as error:
            messages.error(request, f"Nothing was changed: {error}.")

    @admin.display(description="Translations")
    def translations(self, task: GoldTask) -> str:
        """The form for translations offers only curated prompts, so the link brings this one along."""
        prompt = task.battle.prompt
        languages = ", ".join(prompt.translations.order_by("language").values_list("language", flat=True))
        address = reverse("admin:battles_translation_add", query={"prompt": prompt.pk})
        return format_html('{} · <a href="{}">Add one</a>', languages or "None", address)

    @admin.display(description="Right answers")
    def record(self, task: Any) -> str:
        return f"{task.passes} of {task.answers}"

    @admin.display(description="Prompt")
    def question(self, task: GoldTask) -> str:
        return show_content(task.battle.prompt)

    @admin.display(description="First output")
    def first_output(self, task: GoldTask) -> str:
        return show_content(task.battle.output_a)

    @admin.display(description="Second output")
    def second_output(self, task: GoldTask) -> str:
        return show_content(task.battle.output_b)
