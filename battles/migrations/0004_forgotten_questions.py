"""A fingerprint now bars its text. Questions that went with their author's account must bar nothing."""

import secrets

from django.apps.registry import Apps
from django.db import migrations


def drop_fingerprints(apps: Apps, schema_editor: object) -> None:
    prompts = apps.get_model("battles", "Prompt").objects
    takedowns = apps.get_model("admin", "LogEntry").objects.filter(
        content_type__model="prompt", change_message__startswith="Taken down:"
    )
    by_staff = set(takedowns.values_list("object_id", flat=True))
    erased = prompts.filter(origin="ad_hoc", status="taken_down", author=None)
    for pk in list(erased.values_list("pk", flat=True)):
        if str(pk) not in by_staff:
            prompts.filter(pk=pk).update(fingerprint=secrets.token_hex(12), key=secrets.token_hex(12))


class Migration(migrations.Migration):
    dependencies = [
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("battles", "0003_dimension_made_by"),
    ]

    operations = [migrations.RunPython(drop_fingerprints, migrations.RunPython.noop)]
