"""Asking one's own question, waiting for the answers, and offering it to the curators."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRefresh

from battles.tasks import wake
from voting import tasks
from voting.ad_hoc import asking
from voting.models import Showing, Voter
from voting.views.access import is_htmx, voter_view

MAX_CHARACTERS = 8000


class PromptField(forms.CharField):
    def to_python(self, value: object) -> str:
        """Browsers count a line break as one character, and send two."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class QuestionForm(forms.Form):
    text = PromptField(
        label=_("Your question"),
        max_length=MAX_CHARACTERS,
        widget=forms.Textarea({"rows": 7, "dir": "auto", "autofocus": True}),
        help_text=_(
            "Your question is sent to outside providers of AI models, so leave out anything personal or "
            "confidential. This site stores it, and does not publish it unless you offer it to the curators."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["text"].widget.attrs["maxlength"]  # it would cut a pasted text short in silence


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


@require_GET
@voter_view
def question(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    """Waits for both answers, and tells nothing of either meanwhile."""
    asked = get_object_or_404(voter.questions.select_related("prompt", "showing"), token=token)
    if is_htmx(request):
        return HttpResponse(status=204) if asked.is_pending else HttpResponseClientRefresh()
    if asked.showing:
        return redirect("showing", asked.showing.token)
    if asked.is_pending:
        return render(request, "voting/ad_hoc/waiting.html", {"text": asked.prompt.turns[0]})
    form = QuestionForm(initial={"text": asked.prompt.turns[0]})
    trouble = _(
        "The models did not give two different answers that could be judged blind. You can ask again."
    )
    return _form_page(request, voter, form, str(trouble))


@require_POST
@voter_view
def offer(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    judged = voter.questions.filter(showing__state=Showing.State.VOTED)
    asking.offer(get_object_or_404(judged, showing__token=token))
    if is_htmx(request):
        return render(request, "voting/ad_hoc/offered.html")
    return redirect("showing", token)


def _form_page(
    request: HttpRequest, voter: Voter, form: QuestionForm, trouble: str | None = None, status: int = 200
) -> HttpResponse:
    closed = asking.why_closed(voter)
    context = {
        "form": form if form["text"].value() or not closed else None,  # typed text is never lost
        "notices": dict.fromkeys(filter(None, [trouble, closed])),
        "closed": closed,
        "left": asking.questions_left(voter),
        "pending": asking.pending_question(voter),
    }
    return render(request, "voting/ad_hoc/ask.html", context, status=status)
