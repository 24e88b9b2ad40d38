"""Translating sentences that reach a page in finished English: the engine's, and those in published files.

The engine runs without Django and a published file never changes, so each is recognised by its wording.
"""

import re
from functools import cache

from django.utils.translation import gettext, gettext_noop, pgettext

SENTENCES = (
    # Combining dimensions
    gettext_noop("Not rated on %(dimensions)s"),
    gettext_noop("Not linked to the main group on %(dimensions)s"),
    gettext_noop("Provisional on %(dimensions)s"),
    gettext_noop("Only wins or only losses on %(dimensions)s, so the interval is too narrow"),
    gettext_noop("The boards are anchored on different models, so they were moved to agree: %(moves)s."),
    gettext_noop("Some of these boards count majorities, which spread ratings wider than single votes do."),
    gettext_noop(
        "The boards may share prompts or voters, so the intervals allow for errors that go together."
    ),
    gettext_noop("This round has no board for overall preference."),
    gettext_noop("Weights are fitted for up to %(most)s dimensions."),
    gettext_noop("A fit needs %(needed)s models that are ranked on every board, and there are %(found)s."),
    gettext_noop("No dimension rises with overall preference."),
    # A reader's weights
    gettext_noop("%(name)s is given two weights"),
    gettext_noop("the comma in %(typed)s could mark decimals or thousands; use a point"),
    gettext_noop("the weight of %(name)s must be a number, not %(typed)s"),
    gettext_noop("the weight of %(name)s must be from 0 to %(most)s, not %(typed)s"),
    gettext_noop("give all the weights as percentages, or none of them"),
    gettext_noop("at least one weight must be above 0"),
    gettext_noop("%(typed)s names no dimension; choose from %(names)s"),
    gettext_noop("these dimensions have no style-controlled ratings"),
    # A protocol's exceptions
    gettext_noop("It was asked with the extra request fields %(fields)s."),
    gettext_noop("It takes no image size, and uses its own."),
    gettext_noop("It takes no system prompt, so that text opens the first message."),
    gettext_noop("It takes no temperature, and uses its own."),
    gettext_noop("It takes no token limit."),
    gettext_noop("Its token limit is %(tokens)s higher, to leave room for reasoning."),
    # A manifest's notice
    gettext_noop("This is a demonstration. The models are invented and the votes are simulated."),
)


def translated(english: str) -> str:
    """Plain text, still to be escaped. A sentence that is not listed stays as it is."""
    for sentence in SENTENCES:
        if found := _pattern(sentence).fullmatch(english):
            return gettext(sentence) % found.groupdict()
    return english


def modality_name(modality: str) -> str:
    names = {
        "text": pgettext("kind of output", "text"),
        "image": pgettext("kind of output", "image"),
        "audio": pgettext("kind of output", "audio"),
        "video": pgettext("kind of output", "video"),
    }
    return names.get(modality, modality)


@cache
def _pattern(sentence: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"%\\\((\w+)\\\)s", r"(?P<\1>.*?)", re.escape(sentence)), re.DOTALL)
