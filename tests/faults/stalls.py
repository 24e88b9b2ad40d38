"""Loaded into a real worker: it stands still at the stage named in a file, where a test can kill it."""

import os
import time
from functools import wraps

from django.conf import settings

import humaneval_ratings.audit.boards
from dumps import export
from ratings import publishing, rating
from voting.quality import applying

AFTER = {
    "weighing": (applying, "_run"),
    "exporting": (export, "write_round_documents"),
    "rating": (rating, "rate_dataset"),
    "auditing": (humaneval_ratings.audit.boards, "audit_dataset"),
    "uploaded": (publishing.store, "upload"),
    "recording": (publishing, "hand_over_priorities"),
    "shown": (publishing, "apply_retention"),
}


def stall_after(stage, module, name):
    step, order = getattr(module, name), settings.ARENA_DATA_DIR / f"stall-{stage}"

    @wraps(step)
    def stalling(*arguments, **options):
        result = step(*arguments, **options)
        if order.exists():
            order.write_text(str(os.getpid()))
        while order.exists():
            time.sleep(0.05)
        return result

    setattr(module, name, stalling)


for stage, where in AFTER.items():
    stall_after(stage, *where)
