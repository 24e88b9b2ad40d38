"""What pages need of a snapshot from a release that kept less, from the files that it published."""

import logging
import time
import zlib
from pathlib import Path

from dumps.blobs import copy_plain
from dumps.models import SERVED, DumpFile
from humaneval_ratings.compare import dataset_margins
from humaneval_ratings.compare.margins import encode_margins
from humaneval_ratings.dataset import Dataset, load_dataset
from humaneval_ratings.errors import EngineError
from humaneval_ratings.reading import read_labels
from humaneval_ratings.records import BATTLES_FILE, LABELS_FILE, OUTPUTS_FILE, PROMPTS_FILE, VOTES_FILE
from infra.turns import turn
from ratings.explorer.indexing import public_index
from ratings.models import Snapshot
from ratings.pieces import store_pieces
from ratings.tallies import count_tallies, pack_results, pack_tallies, record_tallies

logger = logging.getLogger(__name__)

# After this long no further snapshot is begun, so that other jobs get their turn. The next sweep goes on.
SECONDS_AT_A_TIME = 20


def snapshots_behind() -> list[Snapshot]:
    """Newest first."""
    return list(Snapshot.objects.filter(margins_bytes__isnull=True).only("dump"))


def catch_up(snapshots: list[Snapshot], scratch: Path) -> None:
    """The dumps themselves never change. `humaneval-ratings compare` gets the same from their files."""
    deadline = time.monotonic() + SECONDS_AT_A_TIME
    for snapshot in snapshots:
        if time.monotonic() > deadline:
            return
        margins = index = b""
        tallies, results = {}, {}
        newest = Snapshot.objects.values_list("pk", flat=True).first() == snapshot.pk
        try:
            if dataset := _published_votes(snapshot, scratch, with_outputs=newest):
                margins = zlib.compress(encode_margins(dataset_margins(dataset)))
                tallies = pack_tallies(count_tallies(dataset))
                labels = read_labels(scratch)
                results = pack_results(dataset, labels)
                index = public_index(scratch, dataset, labels) if newest else b""
        except OSError as error:  # a missing file too: its volume may come back
            logger.error("Snapshot %s must wait for its verdicts: %s", snapshot, error)
            continue
        except EngineError as error:  # second, as a StoreError is both
            logger.warning("Snapshot %s gets no verdicts: %s", snapshot, error)
        store_pieces(snapshot.dump.folder, index, results)
        with turn():
            Snapshot.objects.filter(pk=snapshot.pk).update(margins_bytes=margins)
            record_tallies(snapshot, tallies)


def _published_votes(snapshot: Snapshot, scratch: Path, *, with_outputs: bool) -> Dataset | None:
    """None if they have expired or were withdrawn."""
    needed = {BATTLES_FILE, VOTES_FILE}
    names = [*needed, PROMPTS_FILE, LABELS_FILE, *([OUTPUTS_FILE] if with_outputs else [])]
    files = DumpFile.objects.filter(SERVED, dump=snapshot.dump_id, name__in=names)
    if not needed <= {file.name for file in files}:
        return None
    for earlier in scratch.iterdir():
        earlier.unlink()
    for file in files:
        copy_plain(file, scratch / file.name)
    return load_dataset(scratch / BATTLES_FILE, scratch / VOTES_FILE, details=True)
