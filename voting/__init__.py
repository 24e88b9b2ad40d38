"""Who judged what: voters, their next battle, showings, votes, gold tasks and vote quality."""

import infra  # noqa: F401  (for the old names)
