from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseGone
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from dumps.models import Dump, DumpFile

EARLIER_DUMPS_LISTED = 30


@require_safe
def downloads(request: HttpRequest, dump_name: str | None = None) -> HttpResponse:
    dump = get_object_or_404(Dump, name=dump_name) if dump_name else Dump.objects.first()
    others = Dump.objects.defer("manifest_bytes")[:EARLIER_DUMPS_LISTED]
    context = {"dump": dump, "manifest": dump and dump.manifest, "dumps": others}
    return render(request, "dumps/downloads.html", context)


@require_safe
def download(request: HttpRequest, dump_name: str, file_name: str) -> HttpResponseBase:
    dumps = Dump.objects.all() if dump_name == "latest" else Dump.objects.filter(name=dump_name)
    dump = dumps.first()
    if dump is None:
        raise Http404
    file = get_object_or_404(DumpFile, dump=dump, name=file_name)
    if file.withdrawn_at:
        notice = f"Withdrawn on {file.withdrawn_at:%Y-%m-%d}: {file.withdrawal_reason}\n"
        return HttpResponseGone(notice, content_type="text/plain; charset=utf-8")
    content_type = "application/x-ndjson" if file.name.endswith(".jsonl") else "application/json"
    response = FileResponse(
        default_storage.open(file.storage_path),
        as_attachment=True,
        filename=file.name,
        content_type=content_type,
    )
    response["ETag"] = f'"{file.sha256}"'
    response["Cache-Control"] = "no-cache"
    return response
