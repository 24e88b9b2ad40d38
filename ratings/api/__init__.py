"""The read-only JSON API. Answers are msgspec records, and the ratings in them are the engine's own."""
