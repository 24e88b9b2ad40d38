"""Bradley-Terry leaderboards from pairwise votes, reproducible byte for byte.

`humaneval_ratings.compute` has the functions to call.
"""

from . import old_names  # noqa: F401

__version__ = "0.2.0"
