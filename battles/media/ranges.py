"""Answering HTTP range requests, which players need to seek and downloads to resume."""

import re
from collections.abc import Callable, Iterator

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

CHUNK_BYTES = 256 * 1024
_ONE_RANGE = re.compile(r"bytes=(?:([0-9]{1,20})-([0-9]{0,20})|-([0-9]{1,20}))", re.IGNORECASE)


def range_response(
    request: HttpRequest,
    read: Callable[[int, int], Iterator[bytes]],
    size: int,
    content_type: str,
    etag: str | None = None,
) -> HttpResponseBase:
    """`read(start, stop)` yields those bytes of the body; for a stored file, `partial(file_bytes, name)`."""
    wanted = _wanted(request, size, etag)
    if wanted is not None and not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    sent = wanted or range(size)
    response = StreamingHttpResponse(
        () if request.method == "HEAD" else read(sent.start, sent.stop),
        content_type=content_type,
        status=206 if wanted else 200,
        headers={"Accept-Ranges": "bytes", "Content-Length": len(sent)},
    )
    if wanted:
        response["Content-Range"] = f"bytes {sent.start}-{sent.stop - 1}/{size}"
    if etag:
        response["ETag"] = etag
    return response


def file_bytes(name: str, start: int, stop: int) -> Iterator[bytes]:
    with default_storage.open(name) as file:
        file.seek(start)
        for position in range(start, stop, CHUNK_BYTES):
            yield file.read(min(CHUNK_BYTES, stop - position))


def _wanted(request: HttpRequest, size: int, etag: str | None) -> range | None:
    """None for the whole body, which HTTP allows in answer to several ranges or a malformed one."""
    match = _ONE_RANGE.fullmatch(request.headers.get("Range", ""))
    if match is None or request.headers.get("If-Range", etag) != etag:
        return None
    first, last, suffix = match.groups()
    if suffix:
        return range(max(size - int(suffix), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)
