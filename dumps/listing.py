"""How dumps are described to their readers."""

import re

from django.conf import settings
from django.utils.translation import gettext_lazy
from msgspec import Struct

from dumps.models import Dump, DumpFile
from humaneval_ratings import records

PURPOSES = {
    records.VOTES_FILE: gettext_lazy("What voters chose"),
    records.BATTLES_FILE: gettext_lazy("Who met whom, on which prompt"),
    records.PROMPTS_FILE: gettext_lazy("The prompts' texts"),
    records.OUTPUTS_FILE: gettext_lazy("The models' answers"),
    records.LABELS_FILE: gettext_lazy("Each prompt's category and tags"),
    records.LEADERBOARD_FILE: gettext_lazy("The ratings"),
    records.MARGINS_FILE: gettext_lazy("Which differences between them are clear"),
    records.AUDIT_FILE: gettext_lazy("How far to trust them"),
    records.MANIFEST_FILE: gettext_lazy("Digests, licence, parameters and versions"),
    "protocol": gettext_lazy("A round's protocol"),
    "closing": gettext_lazy("How a round ended"),
}
LINES: dict[str, type[Struct]] = {
    records.VOTES_FILE: records.Vote,
    records.BATTLES_FILE: records.Battle,
    records.PROMPTS_FILE: records.Prompt,
    records.OUTPUTS_FILE: records.Output,
    records.LABELS_FILE: records.Labels,
}
NEEDED_TO_VERIFY = (records.BATTLES_FILE, records.VOTES_FILE, records.LEADERBOARD_FILE, records.MANIFEST_FILE)
_TEX_WORDS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


class Listed:
    """A dump whose files were prefetched."""

    def __init__(self, dump: Dump) -> None:
        self.dump, self.manifest = dump, dump.manifest
        self._files = {file.name: file for file in dump.files.all()}

    @property
    def files(self) -> list[tuple[DumpFile, str]]:
        """Each with its purpose, the most wanted first."""
        return [
            (file, str(purpose))
            for kind, purpose in PURPOSES.items()
            for name, file in self._files.items()
            if name.partition("-")[0] == kind
        ] + [(file, "") for name, file in self._files.items() if name.partition("-")[0] not in PURPOSES]

    @property
    def fields(self) -> list[tuple[str, tuple[str, ...]]]:
        return [(name, kind.__struct_fields__) for name, kind in LINES.items() if name in self._files]

    @property
    def votes(self) -> int:
        entry = self.manifest.files.get(records.VOTES_FILE)
        return (entry and entry.rows) or 0

    @property
    def digest(self) -> str:
        """The manifest's, which stands for every file."""
        file = self._files.get(records.MANIFEST_FILE)
        return file.sha256 if file else ""

    @property
    def download_size(self) -> int:
        return sum(file.gzip_size or file.size for file in self._files.values() if file.is_served)

    @property
    def expired(self) -> bool:
        return any(file.expired_at for file in self._files.values())

    @property
    def withdrawn(self) -> int:
        return sum(file.withdrawn_at is not None for file in self._files.values())

    @property
    def verifiable(self) -> bool:
        """Whether the files that reproduce the leaderboard can all still be had."""
        return all(name in self._files and self._files[name].is_served for name in NEEDED_TO_VERIFY)


def bibtex(listed: Listed, address: str) -> str:
    name, dump = _tex(settings.ARENA_NAME), listed.dump
    fields = {
        "author": f"{{{name}}}",
        "title": f"{{{name}}} votes and leaderboard, dump {dump.name}",
        "year": dump.cutoff.year,
        "url": address,
        "note": f"{_tex(listed.manifest.licence)}. Manifest SHA-256 {listed.digest}",
    }
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
    return f"@misc{{arena-{dump.name},\n{lines}}}"


def _tex(text: str) -> str:
    return re.sub(r"[\\~^&%$#_{}]", lambda mark: _TEX_WORDS.get(mark[0], f"\\{mark[0]}"), text)
