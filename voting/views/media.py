"""Serving a showing's pictures, sound and video. The two sides' responses differ only in their content."""

from functools import partial

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from battles.media.padding import common_size, padded_bytes
from infra.ranges import range_response
from voting.blind import PROMPT, showable_media
from voting.models import Showing


@require_safe
@never_cache
def showing_media(request: HttpRequest, token: str, part: str) -> HttpResponseBase:
    """No ETag, date or file name is sent: each would follow an output from one showing to the next."""
    if not request.user.is_authenticated:
        raise Http404
    showings = Showing.objects.select_related("prompt", "battle__output_a", "battle__output_b")
    files = showable_media(get_object_or_404(showings, token=token, voter__user=request.user))
    media = files.get(part)
    if media is None:
        raise Http404
    size = common_size(file for name, file in files.items() if (name == PROMPT) == (part == PROMPT))
    return range_response(request, partial(padded_bytes, media, size), size, media.content_type)
