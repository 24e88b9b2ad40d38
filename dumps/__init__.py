"""Data out and in: export, imported history and downloads."""

import infra  # noqa: F401  (for the old names)
