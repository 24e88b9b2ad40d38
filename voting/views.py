from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import reswap, retarget

from battles.pool import playable_prompts
from voting.access import is_htmx, signed_in_user, voter_view
from voting.blind import blind_turns
from voting.casting import Choice, cast_vote, reveals, skip
from voting.forms import ConsentForm
from voting.models import Report, Showing, Voter
from voting.showings import current_showing, showings_with_texts
from voting.standing import standing
from voting.voters import record_consent

SKIP = "skip"


@require_GET
@voter_view
def vote(request: HttpRequest, voter: Voter) -> HttpResponse:
    return _next_battle(request, voter)


@require_http_methods(["GET", "POST"])
@voter_view
def showing(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    """POST answers a showing. GET shows it again with its reveal, for browsers without JavaScript."""
    shown = get_object_or_404(showings_with_texts(voter), token=token)
    repeated = False
    if request.method == "POST":
        choice = request.POST.get("choice", "")
        if choice == SKIP:
            skip(shown)
            return _move_on(request, voter)
        if choice not in tuple(Choice):
            return HttpResponseBadRequest(
                "choice must be left, right, tie, both_bad or skip", content_type="text/plain"
            )
        repeated = cast_vote(shown, Choice(choice)) is None
        if not is_htmx(request):
            return redirect("showing", token)
    revealed = next(iter(reveals(Showing.objects.filter(pk=shown.pk))), None)
    if revealed is None and shown.ad_hoc and shown.state == Showing.State.OPEN:
        return _battle(request, voter, shown)
    if revealed is None:
        return _move_on(request, voter)
    context: dict[str, object] = {"reveal": revealed, "repeated": repeated}
    if is_htmx(request):
        return reswap(retarget(render(request, "voting/reveal.html", context), "#ballot"), "outerHTML")
    return render(request, "voting/vote.html", _contents(shown) | context)


@login_required
@require_http_methods(["GET", "POST"])
def consent(request: HttpRequest) -> HttpResponse:
    form = ConsentForm(request.POST or None)
    if form.is_valid():
        record_consent(signed_in_user(request))
        return redirect("vote")
    return render(request, "voting/consent.html", {"form": form})


def _move_on(request: HttpRequest, voter: Voter) -> HttpResponse:
    return _next_battle(request, voter) if is_htmx(request) else redirect("vote")


def _next_battle(request: HttpRequest, voter: Voter) -> HttpResponse:
    return _battle(request, voter, current_showing(voter))


def _battle(request: HttpRequest, voter: Voter, shown: Showing | None) -> HttpResponse:
    context: dict[str, object] = {"standing": standing(voter)}
    if shown:
        context |= _contents(shown)
    else:
        context["arena_is_empty"] = not (playable_prompts().exists() and voter.showings.exists())
    return render(request, "voting/battle.html" if is_htmx(request) else "voting/vote.html", context)


def _contents(shown: Showing) -> dict[str, object]:
    return {
        "token": shown.token,
        "ad_hoc": shown.ad_hoc,
        "turns": blind_turns(shown),
        "report_kinds": Report.Kind.choices,
    }
