from functools import partial
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path

from battles.admin.discards import Discards
from battles.admin.exports import export_actions
from battles.admin.gated import ModelFilter
from battles.admin.imports import OutputUpload, WideUpload, upload_view
from battles.admin.takedowns import TakesDown
from battles.admin.turns import glimpse, show_content
from battles.exporting import Record, output_records
from battles.media import Media, read_media
from battles.media.pictures import thumbnail
from battles.models import Output, Prompt
from battles.review import review_outputs
from battles.visibility import outputs_for
from infra.admin_pages import RecordAdmin, acting_user
from infra.file_store import file_bytes
from infra.ranges import range_response


def _texts(chosen: QuerySet[Output]) -> list[Record]:
    current = chosen.exclude(status__in=[Output.Status.REPLACED, Output.Status.TAKEN_DOWN])
    return output_records(current.select_related("prompt", "contestant"))


def _stored_media(request: HttpRequest, kind: str, pk: int) -> HttpResponseBase:
    if not request.user.has_perm("battles.view_output"):
        raise PermissionDenied
    if kind == "prompt":
        stored = get_object_or_404(Prompt, pk=pk).attachment
    else:
        stored = get_object_or_404(outputs_for(acting_user(request)), pk=pk).media
    if not stored:
        raise Http404
    media = Media(**stored)
    if "thumbnail" in request.GET and media.modality == "image":
        return HttpResponse(thumbnail(read_media(stored)[0]), content_type=media.content_type)
    return range_response(request, partial(file_bytes, media.name), media.size, media.content_type)


@admin.register(Output)
class OutputAdmin(Discards, TakesDown, RecordAdmin[Output]):
    list_display = ["shown", "prompt", "contestant", "status", "leak", "length"]
    list_filter = ["status", "prompt__prompt_set", ("contestant", ModelFilter)]
    list_select_related = ["prompt", "contestant"]
    search_fields = ["=prompt__key", "contestant__name"]
    fields = ["contestant", "status", "leak", "question", "content", "settings", "sent", "length"]
    actions = ["show", "keep_away", "take_down", *export_actions("outputs", _texts)]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Output]:
        return outputs_for(acting_user(request))

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(upload_view)
        return [
            path("import/", view, {"form_class": OutputUpload}, "import_outputs"),
            path("import-wide/", view, {"form_class": WideUpload}, "import_wide"),
            path(
                "media/<slug:kind>/<int:pk>/", self.admin_site.admin_view(_stored_media), name="stored_media"
            ),
            *super().get_urls(),
        ]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """A battle protects its outputs."""
        return request.user.has_perm("battles.delete_output")

    def has_review_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("battles.change_output")

    @admin.display(description="Output")
    def shown(self, output: Output) -> str:
        return glimpse(output)

    @admin.display(description="Prompt")
    def question(self, output: Output) -> str:
        return show_content(output.prompt)

    @admin.display(description="Output")
    def content(self, output: Output) -> str:
        return show_content(output)

    @admin.action(description="Show to voters: it gives nothing away", permissions=["review"])
    def show(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        self.message_user(request, f"Outputs now in play: {review_outputs(chosen, show=True):,}.")

    @admin.action(description="Keep from voters", permissions=["review"])
    def keep_away(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        self.message_user(request, f"Outputs kept from voters: {review_outputs(chosen, show=False):,}.")
