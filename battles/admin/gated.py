"""Django's admin reads related tables by itself. These keep it to what `battles.visibility` allows."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from battles.visibility import models_for, sees_everything
from infra.admin_pages import acting_user

IN_USE = "Other records, which an admin can list."


class GatedAdmin(admin.ModelAdmin[Any]):
    """For a table that hidden rounds, models, dimensions or outputs refer to."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, lacking, protected = super().get_deleted_objects(objs, request)
        if protected and not sees_everything(acting_user(request)):
            return [], {}, set(), [IN_USE]
        return deleted, counts, lacking, protected

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Or `?rounds=3` would list the models of any round."""
        referring = {relation.name for relation in self.opts.related_objects}
        if lookup.partition("__")[0] in referring:
            return False
        return super().lookup_allowed(lookup, value, request)


class ModelFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        return list(models_for(acting_user(request)).values_list("pk", "name"))
