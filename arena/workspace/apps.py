from django.contrib.admin import apps


class WorkspaceConfig(apps.AdminConfig):
    default_site = "arena.workspace.site.Workspace"
