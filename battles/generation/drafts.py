"""How much of an unfinished answer is sure to be answer, and not reasoning."""

import re

from django.core.cache import cache

from battles.generation.streams import Stream, storable
from battles.models import Contestant
from humaneval_ratings.reasoning import without_reasoning

LONGEST_TAG = 16  # the end of a text may be the start of one
# These families' chat templates write the opening tag themselves, so their reasoning looks like an answer.
_THINKING_NAME = re.compile(r"(?<![a-z0-9])r1(?![0-9])|qwq|think|reason", re.IGNORECASE)
_CHANNEL_START = re.compile(r"\s*(<\||analysis\S)")
_QUOTED_CLOSER = re.compile(r"[>\]▷][\"'`”’]")


def settled_answer(stream: Stream, asked: str, *, may_reason_unmarked: bool) -> str:
    text = storable(stream.text)
    answer = without_reasoning(text, asked)
    if answer == text:
        if _CHANNEL_START.match(text) or (may_reason_unmarked and not stream.reasons_apart):
            return ""
    elif _QUOTED_CLOSER.match(text, len(text) - len(answer) - 1):  # the reasoning only speaks of its tag
        return ""
    return answer[:-LONGEST_TAG]


def may_reason_unmarked(model: Contestant) -> bool:
    """Whether its text may turn out to have been reasoning, when a lone closing tag arrives."""
    return bool(model.reasoning_tokens or _THINKING_NAME.search(model.api_name) or cache.get(_key(model)))


def note_unmarked_reasoning(model: Contestant, stream: Stream, asked: str) -> None:
    """Remember a model whose finished text shows that it does so."""
    text = stream.text
    start = text.partition("</think>")[0]
    if without_reasoning(start, asked) == start and without_reasoning(text, asked) != text:
        cache.set(_key(model), True, timeout=None)


def _key(model: Contestant) -> str:
    return f"reasons-unmarked-{model.pk}"
