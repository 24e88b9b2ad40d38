"""How much each vote counts. docs/vote-quality.md explains the method and its limits."""
