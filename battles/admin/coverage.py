from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from battles.coverage import Line, coverage
from battles.models import Prompt, PromptSet
from infra.admin_pages import acting_user, staff_render


def coverage_view(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm("battles.view_prompt"):
        raise PermissionDenied
    sets = list(PromptSet.objects.all())
    chosen = next((each for each in sets if str(each.pk) == request.GET.get("set")), None)
    found = coverage(chosen.prompts.all() if chosen else Prompt.objects.all(), acting_user(request))
    tables = [
        (heading, [(line, _cells(line)) for line in lines])
        for heading, lines in (
            ("category", found.categories),
            ("tag", found.tags),
            ("settings", found.settings),
        )
    ]
    context = {
        "title": "Coverage",
        "sets": sets,
        "chosen_set": chosen,
        "models": found.models,
        "tables": tables,
    }
    return staff_render(request, "admin/coverage.html", context)


def _cells(line: Line) -> SafeString:
    """Built here, as a template loop is slow over thousands of numbers."""
    cells = (f'<td class="gap">{n:d}</td>' if n < line.approved else f"<td>{n:d}</td>" for n in line.answered)
    return SafeString("".join(cells))
