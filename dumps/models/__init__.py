from dumps.models.history import ImportedBattle, ImportedLabels, ImportedVote, Source, new_salt
from dumps.models.published import (
    DATA_FILES,
    GZIP,
    SERVED,
    Blob,
    Dump,
    DumpFile,
    Upload,
    has_data,
    lacks_votes,
    storage_path,
)

__all__ = [
    "DATA_FILES",
    "GZIP",
    "SERVED",
    "Blob",
    "Dump",
    "DumpFile",
    "ImportedBattle",
    "ImportedLabels",
    "ImportedVote",
    "Source",
    "Upload",
    "has_data",
    "lacks_votes",
    "new_salt",
    "storage_path",
]
