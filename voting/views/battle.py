from datetime import timedelta

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import reswap, retarget

from battles.models import Round
from battles.pool import playable_prompts
from voting.blind import blind_turns
from voting.casting import Choice, cast_vote, reveal, reveals, skip
from voting.invitations import has_earned_code, is_resting, participation, unfinished_round
from voting.languages import translations_for
from voting.models import Showing, Vote, Voter
from voting.rounds.choosing import rounds_for
from voting.showings import answering, current_showing, own_showing
from voting.standing import standing
from voting.views.access import account_view, is_htmx, signed_in_user, voter_view, voting_url

SKIP = "skip"
Context = dict[str, object]


@require_GET
@voter_view
def vote(request: HttpRequest, voter: Voter, round_token: str | None = None) -> HttpResponse:
    round_ = get_object_or_404(rounds_for(voter), token=round_token) if round_token else None
    if round_ is None and (theirs := unfinished_round(voter, signed_in_user(request))):
        return redirect(voting_url(theirs))
    return _next_battle(request, voter, round_)


@require_http_methods(["GET", "POST"])
def showing(request: HttpRequest, token: str) -> HttpResponse:
    return (_answer if request.method == "POST" else _show_again)(request, token=token)


@voter_view
def _show_again(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    """With its reveal, for browsers without JavaScript."""
    shown = own_showing(voter, token)
    revealed = _revealed(shown)
    if revealed or (shown.ad_hoc and shown.state == Showing.State.OPEN):
        context = _contents(request, shown) | {"standing": standing(voter)} | revealed
        return _page(request, voter, shown.round, context)
    return _move_on(request, voter, shown)


@account_view
def _answer(request: HttpRequest, token: str) -> HttpResponse:
    choice, context = request.POST.get("choice", ""), Context()
    with answering(signed_in_user(request), token) as shown:
        voter = shown.voter
        if choice == SKIP:
            skip(shown)
        elif choice in tuple(Choice):
            cast = cast_vote(shown, Choice(choice), _language_shown(request, shown), _unseen(request))
            if not is_htmx(request):
                return redirect("showing", token)
            context = _revealed(shown, cast, repeated=cast is None)
        else:
            return HttpResponseBadRequest("choice must be left, right, tie, both_bad or skip", "text/plain")
        # The next battle rides along, so that it shows at once and a vote takes one request and one commit.
        ahead = bool(context) and "ahead" in request.POST and not shown.ad_hoc
        if ahead and not shown.round:
            context |= _next_contents(request, voter, None)
    if not context:
        return _move_on(request, voter, shown)
    # A vote in a round may lock one battle and the choice another, so each commits alone.
    if ahead and shown.round:
        context |= _next_contents(request, voter, shown.round)
    response = render(request, "voting/reveal.html", context | {"ahead": ahead, "round": shown.round})
    return reswap(retarget(response, "#ballot"), "outerHTML")


def _revealed(shown: Showing, cast: Vote | None = None, *, repeated: bool = False) -> Context:
    """Empty without a vote, and while the authors stay secret."""
    found = [reveal(cast)] if cast else reveals(Showing.objects.filter(pk=shown.pk))
    if not found or found[0].left is None:
        return {}
    return {"reveal": found[0], "repeated": repeated, "next_url": voting_url(shown.round)}


def _move_on(request: HttpRequest, voter: Voter, last: Showing) -> HttpResponse:
    return _next_battle(request, voter, last.round) if is_htmx(request) else redirect(voting_url(last.round))


def _next_battle(request: HttpRequest, voter: Voter, round_: Round | None) -> HttpResponse:
    return _page(request, voter, round_, _next_contents(request, voter, round_))


def _next_contents(request: HttpRequest, voter: Voter, round_: Round | None) -> Context:
    participant = participation(voter, round_.pk if round_ else None)
    resting = participant and is_resting(participant, signed_in_user(request))
    closed = round_ is not None and round_.state != Round.State.OPEN
    shown = None if resting or closed else current_showing(voter, round_)
    context: Context = {"standing": standing(voter, round_), "participant": participant, "closed": closed}
    if shown:
        return context | _contents(request, shown)
    context["earned_code"] = participant and has_earned_code(participant)
    if round_ is None:
        context["arena_is_empty"] = not (playable_prompts().exists() and voter.showings.exists())
    return context


def _page(request: HttpRequest, voter: Voter, round_: Round | None, context: Context) -> HttpResponse:
    context["round"] = round_
    if is_htmx(request):
        return render(request, "voting/battle.html", context)
    context["rounds"] = rounds_for(voter).filter(state=Round.State.OPEN).order_by("-id")
    return render(request, "voting/vote.html", context)


def _contents(request: HttpRequest, shown: Showing) -> Context:
    translations = translations_for(request, shown)
    return {
        "token": shown.token,
        "action": reverse("showing", args=[shown.token]),
        "criterion": shown.battle.dimension.criterion if shown.battle.dimension else None,
        "translations": translations,
        "turns": blind_turns(shown, translations.prompt),
    }


def _unseen(request: HttpRequest) -> timedelta:
    given = request.POST.get("unseen", "")
    return timedelta(milliseconds=int(given) if given.isdecimal() and len(given) < 12 else 0)


def _language_shown(request: HttpRequest, shown: Showing) -> str:
    if "translated" not in request.POST or "original" in request.POST:
        return ""
    translations = translations_for(request, shown)
    used = translations.prompt or translations.criterion
    return used.language if used else ""
