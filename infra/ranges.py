"""Answering HTTP range requests, which players need to seek and downloads to resume."""

import logging
import re
from collections.abc import Callable, Iterator

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

logger = logging.getLogger(__name__)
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
    chunks = iter(()) if request.method == "HEAD" else read(sent.start, sent.stop)
    try:
        first = next(chunks, b"")  # while a failure can still be told by the status
    except FileNotFoundError as error:
        logger.error("A file is missing from the store: %s", error)
        raise Http404 from error
    except OSError as error:
        logger.error("The file store cannot be read: %s", error)
        notice = "The file store is out of reach. Try again shortly.\n"
        return HttpResponse(notice, status=503, content_type="text/plain", headers={"Retry-After": 30})
    response = StreamingHttpResponse(
        _rejoined(first, chunks),
        content_type=content_type,
        status=206 if wanted else 200,
        headers={"Accept-Ranges": "bytes", "Content-Length": len(sent)},
    )
    if wanted:
        response["Content-Range"] = f"bytes {sent.start}-{sent.stop - 1}/{size}"
    if etag:
        response["ETag"] = etag
    return response


def _rejoined(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    """A generator, which Django closes when the reader leaves. That lets go of the file."""
    yield first
    yield from rest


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
