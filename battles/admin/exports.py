from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from battles.exporting import FORMATS, Record, encode_table
from humaneval_ratings.errors import InputError

Action = Callable[[admin.ModelAdmin[Any], HttpRequest, QuerySet[Any]], HttpResponse | None]


def export_actions(name: str, records_of: Callable[[QuerySet[Any]], list[Record]]) -> list[Action]:
    def action_for(file_format: str) -> Action:
        @admin.action(description=f"Export as {file_format.upper()}", permissions=["view"])
        def export(
            page: admin.ModelAdmin[Any], request: HttpRequest, chosen: QuerySet[Any]
        ) -> HttpResponse | None:
            try:
                data = encode_table(records_of(chosen), file_format)
            except InputError as error:
                page.message_user(request, str(error), messages.ERROR)
                return None
            headers = {"Content-Disposition": f'attachment; filename="{name}.{file_format}"'}
            return HttpResponse(data, content_type="application/octet-stream", headers=headers)

        export.__name__ = f"export_{file_format}"
        return export

    return [action_for(file_format) for file_format in FORMATS]
