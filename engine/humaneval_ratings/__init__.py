"""Bradley-Terry leaderboards from pairwise votes, reproducible byte for byte.

`humaneval_ratings.compute` has the functions to call. Nothing is imported here, so that a web process
can use the record types without loading NumPy.
"""

__version__ = "0.1.0"
