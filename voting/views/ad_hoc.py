"""Asking one's own question, watching the answers come, following it up, and offering it to the curators."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRefresh, reswap, retarget

from battles.tasks import wake
from voting import tasks
from voting.ad_hoc import asking, conversations, quotas
from voting.ad_hoc.conversations import Draft
from voting.ad_hoc.follow_ups import FollowUp
from voting.ad_hoc.forms import FollowUpForm, QuestionForm
from voting.models import Question, Showing, Voter
from voting.showings import own_showing
from voting.views.access import is_htmx, voter_view
from voting.views.battle import showing_page

MOST_LISTED = 50


@require_http_methods(["GET", "POST"])
@voter_view
def ask(request: HttpRequest, voter: Voter) -> HttpResponse:
    form = QuestionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            asked = asking.ask(voter, form.cleaned_data["text"])
        except asking.Refused as refusal:
            return _form_page(request, voter, form, str(refusal), status=429)
        wake(tasks.answer, asked.pk)
        return redirect("question", asked.token)
    return _form_page(request, voter, form)


@require_POST
@voter_view
def follow_up(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    earlier = get_object_or_404(voter.questions.select_related("prompt"), showing__token=token)
    form = FollowUpForm(request.POST)
    if not form.is_valid():
        return _follow_up_again(request, voter, token, form)
    try:
        asked = asking.ask(voter, form.cleaned_data["text"], follows=earlier)
    except asking.Refused as refusal:
        return _follow_up_again(request, voter, token, form, str(refusal), status=429)
    wake(tasks.answer, asked.pk)
    return redirect(reverse("question", args=[asked.token], fragment="latest"))


@require_GET
@voter_view
def question(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    """It never waits: the page asks again."""
    asked = get_object_or_404(voter.questions.select_related("prompt", "showing"), token=token)
    if is_htmx(request):
        return _news(request, voter, asked)
    if asked.showing:
        return redirect("showing", asked.showing.token)
    if asked.is_pending:
        context = {"question": asked, "draft": Draft.of(asked), "turns": conversations.turns_so_far(asked)}
        return render(request, "voting/ad_hoc/waiting.html", context)
    if asked.follows and asked.follows.showing:  # that battle stands, and its page says what went wrong
        return redirect(reverse("showing", args=[asked.follows.showing.token], fragment="follow-up"))
    form = QuestionForm(initial={"text": conversations.text_to_ask_again(asked)})
    return _form_page(request, voter, form, conversations.what_went_wrong(asked), draft=Draft.of(asked))


@require_POST
@voter_view
def stop(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    asking.stop(get_object_or_404(voter.questions, token=token))
    return redirect("question", token)


@require_POST
@voter_view
def offer(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    judged = voter.questions.filter(showing__state=Showing.State.VOTED)
    asking.offer(get_object_or_404(judged, showing__token=token))
    if is_htmx(request):
        return render(request, "voting/ad_hoc/offered.html")
    return redirect("showing", token)


def _news(request: HttpRequest, voter: Voter, asked: Question) -> HttpResponse:
    if asked.is_pending:
        draft = Draft.of(asked)
        if draft.version == request.GET.get("seen", ""):
            return HttpResponse(status=204)
        return render(request, "voting/ad_hoc/news.html", {"question": asked, "draft": draft})
    if asked.showing is None or asked.showing.state != Showing.State.OPEN:
        return HttpResponseClientRefresh()
    # In place, so that the voter stays where they were reading.
    battle = showing_page(request, voter, own_showing(voter, asked.showing.token))
    return reswap(retarget(battle, "#battle"), "outerHTML")


def _follow_up_again(
    request: HttpRequest, voter: Voter, token: str, form: FollowUpForm, trouble: str = "", status: int = 200
) -> HttpResponse:
    """On the conversation as it stands now, with what was typed."""
    shown = own_showing(voter, token)
    latest = conversations.latest_answered(shown)
    if latest and latest.showing:
        shown = own_showing(voter, latest.showing.token)
    if shown.state != Showing.State.OPEN:
        return _form_page(
            request, voter, QuestionForm(initial={"text": form["text"].value()}), trouble, status
        )
    response = showing_page(request, voter, shown, FollowUp.sent(shown, form, trouble))
    response.status_code = status
    return response


def _form_page(
    request: HttpRequest,
    voter: Voter,
    form: QuestionForm,
    trouble: str | None = None,
    status: int = 200,
    draft: Draft | None = None,
) -> HttpResponse:
    closed = asking.why_closed(voter)
    context = {
        "form": form if form["text"].value() or not closed else None,  # typed text is never lost
        "notices": dict.fromkeys(filter(None, [trouble, closed])),
        "closed": closed,
        "suggests_account": closed and voter.is_guest and asking.is_available(),
        "left": quotas.questions_left(voter),
        "pending": asking.pending_question(voter),
        "unjudged": conversations.unjudged(voter)[:MOST_LISTED],
        "draft": draft,
    }
    return render(request, "voting/ad_hoc/ask.html", context, status=status)
