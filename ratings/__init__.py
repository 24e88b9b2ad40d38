"""Snapshots, the nightly publication, the public pages and the API."""

import infra  # noqa: F401  (for the old names)
