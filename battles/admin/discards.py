"""Deleting a row together with the prompts and outputs that came with it and were never in a battle."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.models import LogEntry
from django.contrib.admin.utils import unquote
from django.db.models import CASCADE, PROTECT, Exists, Model, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from battles.admin.gated import IN_USE, GatedAdmin
from battles.importing.replacing import replace_outputs, replace_prompts
from battles.models import Output, Prompt
from battles.staging.deleting import discard, unused_outputs, unused_prompts
from battles.staging.steps import take_steps_left
from battles.visibility import outputs_for, sees_everything
from infra.admin_pages import acting_user
from infra.database import fields_referring_to
from infra.lookup import as_id

MOST_LISTED = 20
MOST_AT_ONCE = 900  # the confirmation sends a field for each, and a form may have 1,000
TOO_MANY = f"At most {MOST_AT_ONCE} can be deleted at once. Choose fewer, or delete their set or their model."
ON_THE_RECORD = "What was taken down stays on the record, so that it cannot be stored again."


class Refused(Exception):
    """For a reason that Django's page would list under "protected related objects"."""


class CameIntoUse(Exception):
    def __str__(self) -> str:
        return "Something that you chose came into use just now, and stays."


class Discards(GatedAdmin):
    """The two names lead from an output, and from a prompt, to this table."""

    from_output: str
    from_prompt: str | None = None

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django's own would load every output, and take each for a reason to refuse."""
        rows = list(objs[: MOST_AT_ONCE + 1])
        if len(rows) > MOST_AT_ONCE:
            raise Refused(TOO_MANY)
        if any(getattr(row, "status", "") == Output.Status.TAKEN_DOWN for row in rows):
            raise Refused(ON_THE_RECORD)
        going = self._dependents(request, rows)
        if protected := list(self._what_protects(rows, going)):
            return [], {}, set(), protected if sees_everything(acting_user(request)) else [IN_USE]
        listed = [_named(row) for row in rows]
        counts = Counter({self.opts.verbose_name_plural: len(rows)})
        counts.update({table._meta.verbose_name_plural: found.count() for table, found in going.items()})
        lacking = {self.opts.verbose_name for row in rows if not self.has_delete_permission(request, row)}
        for referring in self._referring_to(rows, CASCADE):
            also_listed, also_counted, also_lacking, _ = super().get_deleted_objects(list(referring), request)
            listed += also_listed
            counts.update(also_counted)
            lacking |= also_lacking
        return listed, dict(+counts), lacking, []

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if self._any_awaits_marking([object_id]):
            _mark_old_versions()
        return super().change_view(request, object_id, *args, **kwargs)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        _mark_old_versions()
        try:
            return self._ask_or_delete(request, object_id, extra_context)
        except Refused as error:
            messages.error(request, str(error))
            return redirect(f"admin:battles_{self.opts.model_name}_change", object_id)

    def _ask_or_delete(self, request: HttpRequest, object_id: str, extra_context: Any) -> HttpResponse:
        """Django's own view deletes in one transaction. It is left to ask, and to list what is in the way."""
        row = self.get_object(request, unquote(object_id)) if request.POST else None
        if (
            row is None
            or not self.has_delete_permission(request, row)
            or any(self.get_deleted_objects([row], request)[2:])
        ):
            return super().delete_view(request, object_id, extra_context)
        try:
            self.delete_model(request, row)
        except CameIntoUse as error:
            messages.error(request, str(error))
            return redirect(request.path)
        return self.response_delete(request, str(row), row.pk)

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        deleting = "delete_selected" in request.POST.getlist("action")
        if deleting or self._any_awaits_marking(request.POST.getlist(ACTION_CHECKBOX_NAME)):
            _mark_old_versions()
        try:
            return super().response_action(request, queryset)
        except (Refused, CameIntoUse) as error:
            messages.error(request, str(error))
            return redirect(request.get_full_path())

    def _any_awaits_marking(self, ids: list[str]) -> bool:
        """A page that was loaded earlier may name an old version, which would pass for deleted until then."""
        if self.model not in (Prompt, Output):
            return False
        return bool(self.model.objects.filter(replacing__in=[as_id(each) for each in ids]).exists())

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def log_deletions(self, request: HttpRequest, queryset: Any) -> list[LogEntry]:
        """Django logs before it deletes. `delete_queryset` does so in the commit that makes it certain."""
        return []

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        rows = self.model.objects.filter(pk__in=list(queryset.values_list("pk", flat=True)))
        chosen = list(rows)
        going = self._dependents(request, chosen)
        log = partial(super().log_deletions, request, chosen)  # type: ignore[arg-type]
        discard(going | {self.model: rows}, lambda: any(self._what_protects(chosen, going)), log)
        if rows.all().exists():  # `rows` remembers what it held
            raise CameIntoUse

    def _dependents(self, request: HttpRequest, rows: list[Any]) -> dict[type[Model], QuerySet[Any]]:
        user = acting_user(request)
        going: dict[type[Model], QuerySet[Any]] = {}
        if self.model is not Output and user.has_perm("battles.delete_output"):
            going[Output] = unused_outputs(outputs_for(user).filter(Q((f"{self.from_output}__in", rows))))
        if self.from_prompt and user.has_perm("battles.delete_prompt"):
            prompts = Prompt.objects.filter(Q((f"{self.from_prompt}__in", rows)))
            going[Prompt] = unused_prompts(prompts, going.get(Output, Output.objects.none()))
        return going

    def _what_protects(self, rows: list[Any], going: dict[type[Model], QuerySet[Any]]) -> Iterator[str]:
        for referring in self._referring_to(rows, PROTECT):
            if referring.model in going:
                referring = referring.filter(~Exists(going[referring.model].filter(pk=OuterRef("pk"))))
            found = list(referring[: MOST_LISTED + 1])
            yield from map(_named, found[:MOST_LISTED])
            if len(found) > MOST_LISTED:
                yield f"More {referring.model._meta.verbose_name_plural}"

    def _referring_to(self, rows: list[Any], on_delete: object) -> Iterator[QuerySet[Any]]:
        for field in fields_referring_to(self.model, on_delete):
            yield field.model._base_manager.filter(Q((f"{field.name}__in", rows)))


def _mark_old_versions() -> None:
    """Until then, one would come back if its successor went, and would keep its set or model from going."""
    take_steps_left(replace_prompts, replace_outputs)


def _named(row: Model) -> str:
    return f"{capfirst(row._meta.verbose_name)}: {row}"
