"""From an export's files to a whole dump. The nightly job and a round's own results both take this path."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from django.conf import settings
from django.db.models import QuerySet
from msgspec.structs import replace

from battles.models import Round
from dumps.export import Export
from humaneval_ratings.compare import dataset_margins, write_margins
from humaneval_ratings.compute import rate_dataset
from humaneval_ratings.dataset import load_dataset
from humaneval_ratings.files import write_document
from humaneval_ratings.leaderboard import Leaderboard, Parameters, Resample
from humaneval_ratings.manifest import Manifest, write_manifest
from humaneval_ratings.observations import keep_boards
from humaneval_ratings.reading import read_labels
from humaneval_ratings.records import AUDIT_FILE, BATTLES_FILE, LEADERBOARD_FILE, MARGINS_FILE, VOTES_FILE
from humaneval_ratings.workers import worker_pool
from ratings.explorer.indexing import own_index, public_index
from ratings.tallies import count_tallies, pack_results, pack_tallies

DEMO_NOTICE = "This is a demonstration. The models are invented and the votes are simulated."


@dataclass(frozen=True)
class Rated:
    """What pages need of a dump."""

    manifest: Manifest
    leaderboard: Leaderboard
    leaderboard_bytes: bytes
    audit_bytes: bytes
    margins_bytes: bytes
    tallies: dict[str, bytes]
    results: dict[str, bytes]
    index: bytes


def site_parameters() -> Parameters:
    return Parameters(
        seed=settings.ARENA_SEED,
        bootstrap=settings.ARENA_BOOTSTRAP,
        resample=cast(Resample, settings.ARENA_RESAMPLE),
        min_votes=settings.ARENA_MIN_VOTES,
    )


def rate_export(
    folder: Path,
    export: Export,
    *,
    licence: str,
    notice: str | None = None,
    own_rounds: QuerySet[Round] | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Rated:
    """`own_rounds` are those of an export for their organisers, who may read all of their battles.

    The fits run on other threads. This one has the database, so it does the rest, and then `meanwhile`.
    """
    from humaneval_ratings.audit.boards import audit_dataset  # SciPy would slow every command's start

    parameters = site_parameters()
    dataset = load_dataset(folder / BATTLES_FILE, folder / VOTES_FILE, details=True)
    keep_boards(dataset)
    with worker_pool(1) as beside:
        auditing = beside.submit(audit_dataset, dataset, parameters)  # first, as it leaves a core free
        rating = beside.submit(rate_dataset, dataset, parameters)
        labels = read_labels(folder)
        if own_rounds is None:
            index = public_index(folder, dataset, labels, export.battles)
        else:
            index = own_index(own_rounds, dataset, labels, export.battles)
        results = pack_results(dataset, labels)
        tallies = pack_tallies(count_tallies(dataset))
        write_margins(folder, dataset_margins(dataset))
        meanwhile()
        leaderboard = rating.result()
        audit = replace(auditing.result(), left_out=dict(sorted(export.left_out.items())))
    write_document(folder / LEADERBOARD_FILE, leaderboard)
    write_document(folder / AUDIT_FILE, audit)
    notices = [each for each in (notice, DEMO_NOTICE if settings.ARENA_DEMO else None) if each]
    manifest = write_manifest(
        folder,
        cutoff=export.cutoff,
        licence=licence,
        parameters=parameters,
        left_out=export.left_out,
        notice=" ".join(notices) or None,
        sources=export.sources,
    )
    documents = ((folder / name).read_bytes() for name in (LEADERBOARD_FILE, AUDIT_FILE, MARGINS_FILE))
    leaderboard_bytes, audit_bytes, margins_bytes = documents
    return Rated(
        manifest, leaderboard, leaderboard_bytes, audit_bytes, margins_bytes, tallies, results, index
    )
