"""Voters' reports of a leak, a rendering fault or abuse."""

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from battles.models import Output, Prompt
from battles.review import decide_prompts, review_outputs
from voting.access import is_htmx, voter_view
from voting.models import Report, Voter
from voting.showings import own_showing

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
    if not showing.reports.filter(**same).update(note=form.cleaned_data["note"]):
        showing.reports.create(**same, note=form.cleaned_data["note"])
    return render(request, "voting/reported.html") if is_htmx(request) else redirect("showing", token)


def close_reports(reports: QuerySet[Report], by: User) -> int:
    return reports.filter(closed_at=None).update(closed_at=timezone.now(), closed_by=by)


@transaction.atomic
def uphold_reports(reports: QuerySet[Report], by: User) -> int:
    review_outputs(Output.objects.filter(pk__in=reports.values("output")), show=False)
    prompts = Prompt.objects.filter(pk__in=reports.filter(output=None).values("showing__prompt"))
    decide_prompts(prompts, Prompt.Status.RETIRED, by)
    return close_reports(reports, by)
