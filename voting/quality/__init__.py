"""How much each vote counts. docs/vote-quality.md explains the method and its limits.

Nothing is imported here, so that a web process can use `parameters` and `standing` without loading NumPy.
"""
