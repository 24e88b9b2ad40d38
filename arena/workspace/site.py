"""The admin's tables and pages, in the order of the tasks that they serve."""

from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern, URLResolver, path, reverse

from infra.admin_pages import STAFF_PAGES, acting_user

# By section: what is always listed, and what waits under "More". A name with a dot is a table.
# A table that is named nowhere waits under Settings.
SECTIONS = {
    "Prompts": (
        "review battles.prompt battles.promptset",
        "battles.category battles.tag battles.translation voting.report",
    ),
    "Models": (
        "battles.contestant battles.output battles.generationjob",
        "battles.endpoint battles.generationsettings battles.generationfailure",
    ),
    "Rounds": ("study battles.round voting.invitation", "battles.dimension voting.comment"),
    "People": (
        "voting.participant voting.voter voting.assessment",
        "voting.ruling voting.goldtask auth.user auth.group",
    ),
    "Publishing": ("dumps.dump battles.jobrun", "dumps.dumpfile dumps.source"),
    "Settings": ("ratings.ownpage voting.consenttext voting.qualitypolicy remote.token", ""),
}
PAGE_LABELS = {"review": "Review queue", "study": "New study"}


@dataclass(frozen=True)
class Entry:
    label: str
    url: str
    current: bool


@dataclass(frozen=True)
class Section:
    name: str
    usual: list[Entry]
    rare: list[Entry]

    @property
    def shows_rare(self) -> bool:
        return not self.usual or any(entry.current for entry in self.rare)


class Workspace(admin.AdminSite):
    def get_urls(self) -> list[URLPattern | URLResolver]:
        pages = [
            path(page.route, self.admin_view(page.view), name=page.name) for page in STAFF_PAGES.values()
        ]
        return [*pages, *super().get_urls()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if context["has_permission"]:
            context["sections"] = _sections(_entries(request, context["available_apps"]))
        return context


def _entries(request: HttpRequest, apps: list[dict[str, Any]]) -> dict[str, Entry]:
    """Those that this user can open."""
    found = {
        table["model"]._meta.label_lower: (table["name"], table["admin_url"])
        for app in apps
        for table in app["models"]
        if table["admin_url"]
    }
    for name, label in PAGE_LABELS.items():
        if STAFF_PAGES[name].allows(acting_user(request)):
            found[name] = label, reverse(f"admin:{name}")
    return {name: Entry(label, url, request.path.startswith(url)) for name, (label, url) in found.items()}


def _sections(entries: dict[str, Entry]) -> list[Section]:
    def take(names: str) -> list[Entry]:
        return [entries.pop(name) for name in names.split() if name in entries]

    sections = [Section(name, take(usual), take(rare)) for name, (usual, rare) in SECTIONS.items()]
    sections[-1].rare.extend(entries.values())
    return [section for section in sections if section.usual or section.rare]
