"""Deleting a row together with the prompts and outputs that came with it and were never in a battle."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from battles.admin.gated import GatedAdmin
from battles.discarding import discard_outputs, discard_prompts
from battles.models import Output, Prompt
from battles.takedowns import hold_off_takedowns
from battles.visibility import outputs_for
from infra.admin_pages import acting_user


class Discards(GatedAdmin):
    """The two names lead from an output, and from a prompt, to this table."""

    from_output: str
    from_prompt: str | None = None

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Tried and undone, so that Django lists what would still protect them."""
        rows = list(objs)
        if any(getattr(row, "status", "") == Output.Status.TAKEN_DOWN for row in rows):
            return (
                [],
                {},
                set(),
                ["What was taken down stays on the record, so that it cannot be stored again."],
            )
        with transaction.atomic():
            going = self._discard_dependents(request, rows)
            deleted, counts, lacking, protected = super().get_deleted_objects(rows, request)
            transaction.set_rollback(True)
        return deleted, counts | {name: count for name, count in going.items() if count}, lacking, protected

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        hold_off_takedowns()
        rows = self.model.objects.filter(pk__in=list(queryset.values_list("pk", flat=True)))
        self._discard_dependents(request, list(rows))
        if self.model is Output:
            discard_outputs(rows)
        elif self.model is Prompt:
            discard_prompts(rows)
        else:
            rows.delete()

    def _discard_dependents(self, request: HttpRequest, rows: list[Any]) -> dict[str, int]:
        user, going = acting_user(request), {}
        if self.model is not Output and user.has_perm("battles.delete_output"):
            going["outputs"] = discard_outputs(outputs_for(user).filter(Q((f"{self.from_output}__in", rows))))
        if self.from_prompt and user.has_perm("battles.delete_prompt"):
            going["prompts"] = discard_prompts(Prompt.objects.filter(Q((f"{self.from_prompt}__in", rows))))
        return going
