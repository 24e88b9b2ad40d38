"""What the admin's templates need beyond their views' context."""

from typing import Any

from django import template
from django.urls import reverse

from arena.first_admin import setup_token
from arena.workspace.front_page import front_page
from infra.admin_pages import acting_user

register = template.Library()


@register.simple_tag
def needs_admin() -> bool:
    return setup_token() is not None


@register.inclusion_tag("admin/overview.html", takes_context=True)
def arena_overview(context: template.Context) -> dict[str, object]:
    return front_page(acting_user(context["request"])) | {"perms": context["perms"]}


@register.inclusion_tag("admin/row_actions.html", takes_context=True)
def row_actions(context: template.Context) -> dict[str, Any]:
    """The list's actions, for this one row. Deleting has its own button, and exports are for lists."""
    table, row = context["adminform"].model_admin, context["original"]
    offered = table.get_action_choices(context["request"], default_choices=[])
    return {
        "actions": [each for each in offered if not each[0].startswith(("delete_", "export_"))],
        "list_url": reverse(f"admin:{table.opts.app_label}_{table.opts.model_name}_changelist"),
        "row": row,
    }
