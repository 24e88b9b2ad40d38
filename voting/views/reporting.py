"""The form on which a voter reports a leak, a rendering fault or abuse."""

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from voting.models import Report, Voter
from voting.showings import own_showing
from voting.views.access import is_htmx, voter_view
from voting.voters import held

MAX_NOTE_LENGTH = 1000


class ReportForm(forms.Form):
    about = forms.ChoiceField(choices=[(part, part) for part in ("left", "right", "prompt")])
    kind = forms.ChoiceField(choices=Report.Kind.choices)
    note = forms.CharField(max_length=MAX_NOTE_LENGTH, required=False)


@require_POST
@voter_view
def report(request: HttpRequest, voter: Voter, token: str) -> HttpResponse:
    """A report changes nothing by itself, or voters could remove the outputs that they dislike."""
    showing = own_showing(voter, token)
    form = ReportForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
    output = dict(zip(("left", "right"), showing.outputs, strict=True)).get(form.cleaned_data["about"])
    same = {"output": output, "kind": form.cleaned_data["kind"]}
    with held(voter):
        if not showing.reports.filter(**same).update(note=form.cleaned_data["note"]):
            showing.reports.create(**same, note=form.cleaned_data["note"])
    return render(request, "voting/reported.html") if is_htmx(request) else redirect("showing", token)
