"""A round's public page, and its protocol as a file."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from battles.visibility import public_rounds
from rounds.protocol import closing_of, protocol_digest, protocol_of


@require_safe
def rounds(request: HttpRequest) -> HttpResponse:
    listed = public_rounds().defer("protocol_bytes", "closing_bytes").order_by("-opened_at")
    return render(request, "ratings/rounds.html", {"rounds": listed})


@require_safe
def round_page(request: HttpRequest, token: str) -> HttpResponse:
    round_ = get_object_or_404(public_rounds(), token=token)
    protocol = protocol_of(round_)
    context = {
        "round": round_,
        "protocol": protocol,
        "modalities": {part.modality for part in protocol.parts},
        "digest": protocol_digest(round_),
        "closing": closing_of(round_),
    }
    return render(request, "ratings/round.html", context)


@require_safe
def protocol_file(request: HttpRequest, token: str) -> HttpResponse:
    round_ = get_object_or_404(public_rounds(), token=token)
    return HttpResponse(bytes(round_.protocol_bytes or b""), content_type="application/json")
