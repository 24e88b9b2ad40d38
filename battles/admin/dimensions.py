from django.contrib import admin

from battles.admin.base import FreezableAdmin
from battles.models import Dimension


@admin.register(Dimension)
class DimensionAdmin(FreezableAdmin[Dimension]):
    list_display = ["name", "criterion", "prompt_set"]
    list_select_related = ["prompt_set"]
