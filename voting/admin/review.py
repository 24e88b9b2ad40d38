"""The review queue: one item at a time, as voters would see it."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from battles.admin.turns import rendered
from battles.models import Output, Prompt
from infra.admin_pages import acting_user, staff_page, staff_render
from infra.lookup import as_id
from voting.reviewing import Queue, queues_for


@staff_page("review/", "review", lambda user: bool(queues_for(user)))
def review(request: HttpRequest) -> HttpResponse:
    queues = [(queue, queue.rows.count()) for queue in queues_for(acting_user(request))]
    kind = request.GET.get("kind")
    asked = next((queue for queue, _ in queues if queue.kind == kind), None)
    queue = asked or next((queue for queue, count in queues if count), queues[0][0])
    after = as_id(request.GET.get("after", ""))
    if request.method == "POST":
        _decide(request, queue, as_id(request.POST.get("item", "")))
        return redirect(f"{queue.url}&after={after}")
    item = queue.rows.filter(pk__gt=after).order_by("pk").first()
    context = {"title": "Review queue", "queues": queues, "queue": queue, "item": item, "after": after}
    return staff_render(request, "admin/review.html", context | (_shown(item) if item else {}))


@transaction.atomic
def _decide(request: HttpRequest, queue: Queue, pk: int) -> None:
    decision = next((each for each in queue.decisions if each.name == request.POST.get("decision")), None)
    if decision and decision.carry_out(queue.rows.filter(pk=pk), acting_user(request)):
        messages.success(request, f"Done: {decision.label}.")
    else:
        messages.warning(request, "That one had been decided already, or replaced. Nothing was changed.")


def _shown(item: Any) -> dict[str, object]:
    output = item if isinstance(item, Output) else getattr(item, "output", None)
    prompt = item if isinstance(item, Prompt) else output.prompt if output else item.showing.prompt
    return {"prompt": rendered(prompt), "output": output and rendered(output), "opts": item._meta}
