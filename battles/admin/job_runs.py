from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse

from battles.job_runs import job_statuses
from battles.models import JobRun
from infra.admin_pages import RecordAdmin, staff_render


@admin.register(JobRun)
class JobRunAdmin(RecordAdmin[JobRun]):
    """The list has a row for each job, and not for each run."""

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        context = {"title": "Background jobs", "statuses": job_statuses()}
        return staff_render(request, "admin/job_runs.html", context)
