"""A round's public page, and its protocol as a file."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from battles.visibility import public_rounds
from ratings import snapshots
from ratings.pages.addresses import Shown
from ratings.snapshots import Published
from rounds.protocol import closing_of, protocol_digest, protocol_of


@require_safe
def rounds(request: HttpRequest) -> HttpResponse:
    listed = public_rounds().defer("protocol_bytes", "closing_bytes").order_by("-opened_at")
    published = snapshots.current()
    context = {"rounds": listed, "imported": _imported_rounds(published) if published else []}
    return render(request, "ratings/rounds.html", context)


def _imported_rounds(published: Published) -> list[tuple[Shown, int]]:
    """Each one's main board, and its votes."""
    found = []
    for name in sorted({source.round for source in published.manifest.sources if source.round}):
        boards = [board for board in published.boards if board.round == name]
        if main := snapshots.main_board(boards):
            # A pooled board repeats the votes of the others.
            found.append((Shown(published, main), sum(board.votes for board in boards if board.category)))
    return found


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
