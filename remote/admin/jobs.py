"""Ordering a publication or a weighing, and watching any job."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from battles.tasks import wake
from infra.admin_pages import acting_user, staff_page, staff_render
from infra.locks import transaction_lock
from remote.models import Errand
from remote.tasks import run_errands

Kind = Errand.Kind
PERMISSIONS: dict[str, str] = {Kind.PUBLISH: "dumps.add_dump", Kind.WEIGH: "voting.add_assessment"}


@staff_page("jobs/", "order_job", lambda user: any(map(user.has_perm, PERMISSIONS.values())))
@require_POST
def order_job(request: HttpRequest) -> HttpResponse:
    """A second press finds the first one's job."""
    user, kind = acting_user(request), request.POST.get("kind", "")
    if kind not in PERMISSIONS or not user.has_perm(PERMISSIONS[kind]):
        raise PermissionDenied
    with transaction.atomic():
        transaction_lock(f"order-{user.pk}", shared=False)
        under_way = Errand.objects.filter(user=user, kind=kind, state__in=Errand.UNFINISHED).first()
        errand = under_way or Errand.objects.create(user=user, kind=kind)
        wake(run_errands)
    return redirect("admin:job", errand.token)


@staff_page("jobs/<slug:token>/", "job", lambda user: True)
def job(request: HttpRequest, token: str) -> HttpResponse:
    theirs = Errand.objects.filter(user=acting_user(request), kind__in=Errand.WATCHED)
    errand = get_object_or_404(theirs, token=token)
    if errand.kind == Kind.STUDY and errand.state == Errand.State.DONE:
        messages.success(request, " ".join(errand.outcome["lines"]))
        return redirect("admin:run_round", errand.outcome["round"])
    response = staff_render(request, "admin/job.html", {"title": errand.get_kind_display(), "errand": errand})
    if errand.state in Errand.UNFINISHED:
        response["Refresh"] = "1"
    return response
