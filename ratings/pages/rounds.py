"""A round's public page, and its protocol as a file."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from battles.models import Round
from battles.visibility import public_parts, public_rounds, unreleased_extensions
from dumps.models import DumpFile
from ratings import notation, snapshots
from ratings.pages.addresses import Shown, page_url
from ratings.pages.wording import RUNS_HIGH
from ratings.snapshots import Published
from rounds.protocol import Protocol, closing_of, document_name, protocol_digest, protocol_of
from voting.blind import render_guidance


@dataclass(frozen=True)
class Part:
    """A first round, or one of its extensions."""

    round: Round
    protocol: Protocol
    results_url: str | None


@require_safe
def rounds(request: HttpRequest) -> HttpResponse:
    listed = public_rounds().select_related("first_round").defer(*Round.DOCUMENTS).order_by("-opened_at")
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
    closing = closing_of(round_)
    context = {
        "round": round_,
        "protocol": protocol,
        "modalities": {part.modality for part in protocol.parts},
        "digest": protocol_digest(round_),
        "closing": closing,
        "has_a_winner": closing and any(each.verdict in ("better", "worse") for each in closing.verdicts),
        "guided": [
            (part, text) for part in protocol.parts if (text := render_guidance(part.guidance, part.examples))
        ],
        "results_url": _results_url(round_),
        "runs_high": RUNS_HIGH,
        "equal_range": notation.equal_range(protocol.margin) if protocol.margin else "",
        "parts": [Part(each, protocol_of(each), _results_url(each)) for each in public_parts(round_)],
        "unreleased": unreleased_extensions(round_),
    }
    return render(request, "ratings/round.html", context)


def _results_url(round_: Round) -> str | None:
    """Its boards as they stood when it was first published."""
    closing = closing_of(round_)
    files = DumpFile.objects.filter(name=document_name("closing", round_.token))
    if round_.first_round and round_.first_round.closed_at:  # whose close it may have waited for
        files = files.filter(dump__cutoff__gte=round_.first_round.closed_at)
    dump = files.order_by("dump_id").values_list("dump__name", flat=True).first()
    if not (closing and closing.votes_counted and dump and round_.first.closed_at):
        return None
    return page_url("leaderboard", round=round_.first.name, snapshot=dump)


@require_safe
def protocol_file(request: HttpRequest, token: str) -> HttpResponse:
    round_ = get_object_or_404(public_rounds(), token=token)
    return HttpResponse(bytes(round_.protocol_bytes or b""), content_type="application/json")
