"""The voting page: showing a battle, taking its answer, and the reveal."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import reswap, retarget

from battles.models import Round
from battles.pool import open_arena_prompts
from voting.ad_hoc.conversations import latest_answered, latest_follow_up
from voting.ad_hoc.follow_ups import FollowUp
from voting.already_seen import has_read
from voting.blind import blind_turns, earlier_messages, guidance_for, hides_prompt
from voting.casting import Choice, Reveal, cast_vote, reveal, reveals, skip
from voting.invitations import has_earned_code, is_resting, note_code_shown, participation, unfinished_round
from voting.languages import translations_for
from voting.models import Eligibility, Question, Showing, Vote, Voter
from voting.rounds.runs import last_question
from voting.showings import ANSWERABLE, answering, current_showing, own_showing
from voting.standing import standing
from voting.views.access import account_view, is_htmx, send_to, signed_in_user, voter_view, voting_url
from voting.visibility import rounds_for
from voting.why import Why, WhyError, asking, read_why

SKIP = "skip"
MOST_DIGITS_UNSEEN = 11
Context = dict[str, object]


@require_GET
@voter_view
def vote(request: HttpRequest, voter: Voter, round_token: str | None = None) -> HttpResponse:
    if round_token:
        round_ = get_object_or_404(rounds_for(voter), token=round_token)
        return _next_battle(request, voter, round_)
    if invited_to := unfinished_round(voter, signed_in_user(request)):
        return redirect(voting_url(invited_to))
    return _next_battle(request, voter, None)


@require_http_methods(["GET", "POST"])
def showing(request: HttpRequest, token: str) -> HttpResponse:
    if request.method == "GET":
        return _show_again(request, token=token)
    if not request.user.is_authenticated:
        messages.warning(request, _("You were signed out, so your vote was not stored."))
    return _answer(request, token=token)


@voter_view
def _show_again(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    """With its reveal, for browsers without JavaScript."""
    shown = own_showing(voter, token)
    revealed = _stored_reveal(shown)
    awaits_vote = shown.ad_hoc and shown.state == Showing.State.OPEN
    if revealed:
        context = _contents(request, shown) | _reveal_contents(revealed) | {"standing": standing(voter)}
        return _page(request, voter, shown.round, context)
    if not awaits_vote:
        return _move_on(request, shown)
    if (follow_up := latest_follow_up(shown)) and follow_up.is_pending:
        return redirect("question", follow_up.token)
    return showing_page(request, voter, shown)


def showing_page(
    request: HttpRequest, voter: Voter, shown: Showing, follow_up: FollowUp | None = None
) -> HttpResponse:
    """An ad hoc battle that awaits its vote."""
    context = _contents(request, shown)
    context["standing"] = standing(voter)
    context["follow_up"] = follow_up or FollowUp.under(shown)
    return _page(request, voter, None, context)


@account_view
def _answer(request: HttpRequest, token: str) -> HttpResponse:
    choice = request.POST.get("choice", "")
    if choice == SKIP:
        return _skip(request, token)
    if choice in tuple(Choice):
        try:
            return _vote(request, token, Choice(choice))
        except WhyError as error:
            return _ask_again(request, token, str(error))
    return HttpResponseBadRequest("choice must be left, right, tie, both_bad or skip", "text/plain")


def _skip(request: HttpRequest, token: str) -> HttpResponse:
    with answering(signed_in_user(request), token) as shown:
        skip(shown)
    too_late = shown.state == Showing.State.VOTED
    return _move_on(request, shown, _why_not_stored(shown) if too_late else None)


def _vote(request: HttpRequest, token: str, choice: Choice) -> HttpResponse:
    following: Context = {}
    with answering(signed_in_user(request), token) as shown:
        cast = cast_vote(
            shown, choice, _language_shown(request, shown), _unseen(request), _why(request, shown)
        )
        notice = _why_not_counted(cast) if cast else _why_not_stored(shown)
        if not is_htmx(request):
            if shown.ad_hoc and shown.state == Showing.State.WITHDRAWN:
                return _move_on(request, shown, notice)
            if notice:
                messages.warning(request, notice)
            return redirect("showing", token)
        revealed = _unless_secret(reveal(cast)) if cast else _stored_reveal(shown)
        # The next battle rides along, so that it shows at once and a vote takes one request and one commit.
        ahead = revealed is not None and "ahead" in request.POST and not shown.ad_hoc
        if ahead and shown.round is None:
            following = _next_contents(request, shown.voter, None)
    if revealed is None:
        return _move_on(request, shown, notice)
    # A vote in a round may lock one battle and the choice another, so each commits alone.
    if ahead and shown.round:
        following = _next_contents(request, shown.voter, shown.round)
    context = following | _reveal_contents(revealed)
    context |= {"repeated": cast is None, "ahead": ahead, "round": shown.round}
    response = render(request, "voting/reveal.html", context)
    return reswap(retarget(response, "#ballot"), "outerHTML")


def _why(request: HttpRequest, shown: Showing) -> Why | None:
    if shown.state not in ANSWERABLE:
        return None
    return read_why(shown, request.POST.getlist("reason"), request.POST.get("comment", ""))


@voter_view
def _ballot_again(request: HttpRequest, voter: Voter, token: str, notice: str) -> HttpResponse:
    shown = own_showing(voter, token)
    context = _contents(request, shown) | {"notice": notice, "standing": standing(voter, shown.round)}
    context |= {"tapped": request.POST.getlist("reason"), "typed": request.POST.get("comment", "")}
    return _page(request, voter, shown.round, context)


def _ask_again(request: HttpRequest, token: str, notice: str) -> HttpResponse:
    """The ballot keeps what was tapped and typed."""
    if is_htmx(request):
        return HttpResponseBadRequest(notice, "text/plain; charset=utf-8")
    response = _ballot_again(request, token=token, notice=notice)
    response.status_code = 400
    return response


def _why_not_stored(shown: Showing) -> str:
    """For an answer from a stale tab, or one that was sent twice."""
    if shown.state == Showing.State.VOTED:
        return _("You had already voted on that battle, and your first vote stands.")
    if shown.state == Showing.State.SKIPPED:
        return _("Your vote was not stored, because you had already skipped that battle.")
    return _("Your vote was not stored, because that battle had been withdrawn.")


def _why_not_counted(cast: Vote) -> str | None:
    """What a reveal would have said, for a vote that gets none."""
    if cast.showing.told or reveal(cast).told_as in (Eligibility.ELIGIBLE, Eligibility.PROVISIONAL):
        return None
    return _("Your last vote does not count toward the leaderboard.")


def _stored_reveal(shown: Showing) -> Reveal | None:
    found = reveals(Showing.objects.filter(pk=shown.pk))
    return _unless_secret(found[0]) if found else None


def _unless_secret(revealed: Reveal) -> Reveal | None:
    return None if revealed.left is None else revealed


def _reveal_contents(revealed: Reveal) -> Context:
    return {"reveal": revealed, "next_url": voting_url(revealed.vote.showing.round)}


def _move_on(request: HttpRequest, last: Showing, notice: str | None = None) -> HttpResponse:
    if last.ad_hoc and (latest := latest_answered(last)):
        return _to_longer_conversation(request, latest)
    if is_htmx(request):
        context = _next_contents(request, last.voter, last.round) | {"notice": notice}
        return _page(request, last.voter, last.round, context)
    if notice:
        messages.warning(request, notice)
    return redirect(voting_url(last.round))


def _to_longer_conversation(request: HttpRequest, latest: Question) -> HttpResponse:
    """From a tab or an address that is older than its last follow-up."""
    if request.method == "POST":
        messages.warning(request, _("Nothing was stored, because this conversation has gone on since."))
    return send_to(request, reverse("question", args=[latest.token]))


def _next_battle(request: HttpRequest, voter: Voter, round_: Round | None) -> HttpResponse:
    return _page(request, voter, round_, _next_contents(request, voter, round_))


def _next_contents(request: HttpRequest, voter: Voter, round_: Round | None) -> Context:
    participant = participation(voter, round_.pk if round_ else None)
    resting = participant and is_resting(participant, signed_in_user(request))
    closed = round_ is not None and not round_.takes_votes
    shown = None
    if not (resting or closed):
        shown = current_showing(voter, round_)
    context: Context = {"standing": standing(voter, round_), "participant": participant}
    if shown:
        if participant and participant.is_done:
            note_code_shown(participant)
        return context | _contents(request, shown)
    if round_:  # it may have closed just now
        context["closed"] = (
            closed or Round.objects.filter(pk=round_.pk).exclude(state=Round.State.OPEN).exists()
        )
        context["has_read"] = has_read(voter, round_)
    context["earned_code"] = participant and has_earned_code(participant)
    if participant and context["earned_code"]:
        note_code_shown(participant)
    if round_ is None:
        context["arena_is_empty"] = not (open_arena_prompts().exists() and voter.showings.exists())
    return context


def _page(request: HttpRequest, voter: Voter, round_: Round | None, context: Context) -> HttpResponse:
    context["round"] = round_
    if is_htmx(request):
        return render(request, "voting/battle.html", context)
    context["rounds"] = rounds_for(voter).filter(state=Round.State.OPEN).order_by("-id")
    return render(request, "voting/vote.html", context)


def _contents(request: HttpRequest, shown: Showing) -> Context:
    translations = translations_for(request, shown)
    dimension = shown.battle.dimension
    last = last_question(shown)
    awaits_vote = shown.state == Showing.State.OPEN
    return {
        "token": shown.token,
        "action": reverse("showing", args=[shown.token]),
        "criterion": dimension.criterion if dimension else None,
        "guidance": guidance_for(dimension),
        "asking": asking(shown),
        "hides_prompt": hides_prompt(shown),
        "first_in_round": last is None,
        "new_question": awaits_vote and last and last.dimension_id != shown.battle.dimension_id,
        "translations": translations,
        "earlier": earlier_messages(shown),
        "turns": blind_turns(shown, translations.prompt),
    }


def _unseen(request: HttpRequest) -> timedelta:
    milliseconds = request.POST.get("unseen", "")
    if not milliseconds.isdecimal() or len(milliseconds) > MOST_DIGITS_UNSEEN:
        return timedelta()
    return timedelta(milliseconds=int(milliseconds))


def _language_shown(request: HttpRequest, shown: Showing) -> str:
    if "translated" not in request.POST or "original" in request.POST:
        return ""
    translations = translations_for(request, shown)
    used = translations.prompt or translations.criterion
    return used.language if used else ""
