from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from battles.models import Dimension
from battles.visibility import dimensions_for
from infra.admin_pages import FreezableAdmin, acting_user


@admin.register(Dimension)
class DimensionAdmin(FreezableAdmin[Dimension]):
    list_display = ["name", "criterion", "prompt_set"]
    list_select_related = ["prompt_set"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dimension]:
        return dimensions_for(acting_user(request))
