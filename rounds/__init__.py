"""A round's life: its definition, plan, battles, protocol, progress and close. It has no tables."""

import infra  # noqa: F401  (for the old names)
