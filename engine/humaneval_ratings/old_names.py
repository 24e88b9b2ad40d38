"""Where the engine's modules and names went after a release. Nothing else mentions the old ones."""

from .aliasing import keep_importable

OLD_NAMES = {
    "humaneval_ratings.audit.evidence:Ballots": "humaneval_ratings.audit.evidence:BoardVotes",
    "humaneval_ratings.likelihood:NEARBY": "humaneval_ratings.short_cuts:NEARBY",
    "humaneval_ratings.maths": "humaneval_ratings.tex",
    "humaneval_ratings.maths:maths_plugin": "humaneval_ratings.tex:tex_plugin",
    "humaneval_ratings.tables.workbook:MAX_CELLS": "humaneval_ratings.tables.workbook_size:MAX_CELLS",
    "humaneval_ratings.tables.workbook:MAX_UNPACKED_BYTES": (
        "humaneval_ratings.tables.workbook_size:MAX_UNPACKED_BYTES"
    ),
}

keep_importable(OLD_NAMES)
