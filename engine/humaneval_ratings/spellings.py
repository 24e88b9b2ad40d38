"""Names that are probably one name, typed in more than one way."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=8192)
def plain_form(name: str) -> str:
    """The name without what typing varies: case, spacing, Unicode form and a closing full stop."""
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return folded.rstrip(".") or folded


def bare_form(name: str) -> str:
    """The name as someone might search for it: "gpt4" for "GPT 4" and for "gpt-4"."""
    plain = plain_form(name)
    return re.sub(r"[\s_\-‐-―]", "", plain) or plain


def holds_part(name: str, part: str) -> bool:
    """Whether a search for `part` finds the name."""
    return bare_form(part) in bare_form(name) or plain_form(part) in plain_form(name)


class Spellings:
    """Counts the spellings of each name, so as to choose the commonest."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for name in names:
            self.add(name)

    def __len__(self) -> int:
        return len(self._counts)

    def add(self, name: str) -> str:
        """Count the spelling, and return its plain form."""
        form = plain_form(name)
        self._counts[form][name] += 1
        return form

    def commonest(self) -> dict[str, str]:
        """Each plain form's commonest spelling or, between equals, the plain one or the first."""
        return {
            form: max(counts, key=lambda name: (counts[name], name == form))
            for form, counts in self._counts.items()
        }

    def variants(self) -> list[tuple[str, str]]:
        """Each rarer spelling, with the commonest one of the same name."""
        chosen = self.commonest()
        return [
            (name, chosen[form])
            for form, counts in self._counts.items()
            for name in counts
            if name != chosen[form]
        ]
