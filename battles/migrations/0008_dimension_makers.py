"""The admin's log tells who made the dimensions from before that was recorded."""

from django.apps.registry import Apps
from django.db import migrations

ADDITION = 1


def find_makers(apps: Apps, schema_editor: object) -> None:
    unknown = apps.get_model("battles", "Dimension").objects.filter(made_by=None)
    log = apps.get_model("admin", "LogEntry").objects
    for entry in list(log.filter(content_type__model="dimension", action_flag=ADDITION)):
        unknown.filter(pk=int(entry.object_id)).update(made_by=entry.user_id)


class Migration(migrations.Migration):
    dependencies = [("battles", "0007_context_and_extra_fields")]

    operations = [migrations.RunPython(find_makers, migrations.RunPython.noop)]
