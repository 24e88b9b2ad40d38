"""What is worked out from a new snapshot, so that pages and the API need not."""

from django.db import transaction

from ratings.history import record_history
from ratings.models import Snapshot


def derive_from(snapshot: Snapshot) -> None:
    """Call it within the transaction that shows the snapshot."""
    from ratings.tallying import replace_tallies  # web processes never need NumPy

    record_history(snapshot)
    # This reads every vote, and on SQLite nobody could vote meanwhile if it ran in the transaction.
    transaction.on_commit(lambda: replace_tallies(snapshot), robust=True)
