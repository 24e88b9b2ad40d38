"""Settings, URLs, Celery and the `arena` command. It has no rules and no tables."""

import gc

import infra  # noqa: F401  (for the old names)

# Reference counts free most of what Django makes. The collector's passes took a tenth of a vote's time, and
# more of a command's start.
gc.set_threshold(20_000)
