from functools import partial

from django.conf import settings
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseGone
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from dumps.blobs import gzip_bytes, plain_bytes
from dumps.engine_wheel import offered_wheel
from dumps.listing import Listed, bibtex
from dumps.models import GZIP, Dump, DumpFile, has_data
from infra.ranges import range_response
from infra.site_address import site_address

DUMPS_PER_PAGE = 60
CONTENT_TYPES = {"gz": "application/gzip", "jsonl": "application/x-ndjson", "json": "application/json"}


@require_safe
def downloads(request: HttpRequest, dump_name: str | None = None) -> HttpResponse:
    dumps = Dump.objects.prefetch_related("files")
    dump = get_object_or_404(dumps, name=dump_name) if dump_name else dumps.first()
    if dump is None:
        return render(request, "dumps/no_dump.html")
    lists_all = request.GET.get("list") == "all"
    if not lists_all:
        dumps = dumps.filter(has_data())
    page = Paginator(dumps, DUMPS_PER_PAGE).get_page(request.GET.get("page"))
    site, shown = site_address(request), Listed(dump)
    address = site + reverse("dump", args=[dump.name])
    context = {
        "shown": shown,
        "site": site,
        "address": address,
        "bibtex": bibtex(shown, address),
        "wheel": offered_wheel(),
        "lists_all": lists_all,
        "page": page,
        "listed": [Listed(each) for each in page],
        "keep": {
            "nights": settings.ARENA_KEEP_NIGHTS,
            "monthly": settings.ARENA_KEEP_MONTHLY,
            "rounds": settings.ARENA_KEEP_ROUNDS,
        },
    }
    return render(request, "dumps/downloads.html", context)


@require_safe
def wheel(request: HttpRequest, file_name: str) -> HttpResponseBase:
    built = offered_wheel()
    if built is None or file_name != built.name:
        raise Http404
    headers = {
        "ETag": f'"{built.sha256}"',
        "Cache-Control": "no-cache",
        "Content-Disposition": str(content_disposition_header(True, built.name)),
    }
    response = HttpResponse(built.content, content_type="application/zip", headers=headers)
    return get_conditional_response(request, response["ETag"], response=response) or response


@require_safe
def download(request: HttpRequest, dump_name: str, file_name: str) -> HttpResponseBase:
    dumps = Dump.objects.defer("manifest_bytes")
    dump = dumps.first() if dump_name == "latest" else dumps.filter(name=dump_name).first()
    if dump is None:
        raise Http404
    file = get_object_or_404(dump.files.select_related("blob"), name=file_name.removesuffix(GZIP))
    if file_name not in file.stored_names:
        raise Http404
    response = _content(request, dump, file, file_name) if file.is_served else _gone(file)
    response["Cache-Control"] = "no-cache"  # a copy in a cache would outlast a withdrawal
    response["Access-Control-Allow-Origin"] = "*"
    return response


def _content(request: HttpRequest, dump: Dump, file: DumpFile, name: str) -> HttpResponseBase:
    if name == file.name:
        read = partial(plain_bytes, file)
        size = file.size
        etag = f'"{file.sha256}"'
    else:
        read = partial(gzip_bytes, file)
        size = file.gzip_size or 0
        # The same file can be compressed in many ways, and a download must not resume in another.
        etag = f'"{file.blob.gzip_sha256}"' if file.blob else f'"{file.sha256}{GZIP}"'
    if unchanged := get_conditional_response(request, etag):
        unchanged["ETag"] = etag
        return unchanged
    response = range_response(request, read, size, CONTENT_TYPES[name.rpartition(".")[2]], etag)
    if response.streaming:
        response["Content-Disposition"] = str(content_disposition_header(True, name))
        response["Content-Location"] = reverse("download", args=[dump.name, name])
    return response


def _gone(file: DumpFile) -> HttpResponse:
    if file.withdrawn_at:
        notice = f"Withdrawn on {file.withdrawn_at:%Y-%m-%d}: {file.withdrawal_reason}\n"
    else:
        notice = f"No longer kept, since {file.expired_at:%Y-%m-%d}. /downloads/ lists the dumps that are.\n"
    return HttpResponseGone(notice, content_type="text/plain; charset=utf-8")
