from django.contrib import admin

from battles.admin.base import RecordAdmin
from battles.admin.turns import plain_turns
from battles.models import Output


@admin.register(Output)
class OutputAdmin(RecordAdmin[Output]):
    list_display = ["id", "prompt", "contestant", "status", "length"]
    list_filter = ["status", "contestant", "prompt__prompt_set"]
    list_select_related = ["prompt", "contestant"]
    fields = ["prompt", "contestant", "status", "text", "length", "markdown", "lists", "headers"]

    @admin.display(description="Text")
    def text(self, output: Output) -> str:
        return plain_turns(output.turns)
