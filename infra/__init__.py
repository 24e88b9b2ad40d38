"""Plumbing that knows nothing of arenas. It has no tables."""

import infra.old_names  # noqa: F401  (every part imports this package first, so old names work from anywhere)
