"""Stored texts get today's rendering. Style counts change only where no battle has used them.

An answer that was stored with gpt-oss's reasoning gives its author away, and is held unless a round needs it.
"""

from collections.abc import Callable, Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import QuerySet

from battles.rendering import render_output, render_prompt
from humaneval_ratings.style import count_style

BATCH = 500


def _batches(rows: QuerySet[Any]) -> Iterator[Any]:
    """No cursor stays open, as SQLite does not take writes well beside one."""
    last = 0
    while batch := list(rows.filter(pk__gt=last).order_by("pk")[:BATCH]):
        yield from batch
        last = batch[-1].pk


def _render(rows: QuerySet[Any], render: Callable[[str], str]) -> None:
    for row in _batches(rows.only("turns", "html")):
        html = [render(turn) for turn in row.turns]
        if html != row.html:
            rows.filter(pk=row.pk).update(html=html)


def render_again(apps: Apps, schema_editor: object) -> None:
    outputs = apps.get_model("battles", "Output").objects.exclude(status="taken_down")
    _render(outputs, render_output)
    _render(apps.get_model("battles", "Prompt").objects.all(), render_prompt)
    _render(apps.get_model("battles", "Translation").objects.all(), render_prompt)

    battles = apps.get_model("battles", "Battle").objects
    in_rounds = battles.filter(round__isnull=False)
    telling = outputs.filter(
        status="ready", reviewed_at=None, turns__icontains="<|channel|>analysis<|message|>"
    )
    telling = telling.exclude(pk__in=in_rounds.values("output_a")).exclude(
        pk__in=in_rounds.values("output_b")
    )
    telling.update(status="held", leak="<|channel|>")

    in_battles = {*battles.values_list("output_a", flat=True), *battles.values_list("output_b", flat=True)}
    for row in _batches(outputs.filter(length__isnull=False).only("turns", "markdown", "lists", "headers")):
        if row.pk in in_battles:
            continue
        style = count_style(row.turns)
        if (style.markdown, style.lists, style.headers) != (row.markdown, row.lists, row.headers):
            outputs.filter(pk=row.pk).update(
                markdown=style.markdown, lists=style.lists, headers=style.headers
            )


class Migration(migrations.Migration):
    dependencies = [("battles", "0005_loose_files")]

    operations = [migrations.RunPython(render_again, migrations.RunPython.noop)]
