"""Sentences about verdicts that several pages share. Names are set apart, as one may run right to left."""

from collections.abc import Callable, Sequence

from django.template.defaultfilters import pluralize
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from humaneval_ratings.compare.margins import FEWEST_PROMPTS, EarlyStop
from humaneval_ratings.compare.verdicts import Difference
from humaneval_ratings.compare.words import RUNS_HIGH, early_stop_in_words
from humaneval_ratings.leaderboard import Estimate, RatedModel
from ratings.pages.addresses import Shown

MOST_NAMED, NAMED_OF_MANY = 5, 3


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def sentences(*parts: str) -> SafeString:
    return format_html_join(" ", "{}", ((part,) for part in parts if part))


def name_of(model: RatedModel) -> SafeString:
    return format_html("<bdi>{}</bdi>", model.model)


def name_with_caveat(model: RatedModel) -> SafeString:
    return format_html("{} (provisional)", name_of(model)) if model.provisional else name_of(model)


def names_of(
    models: Sequence[RatedModel], last_link: str = "and", name: Callable[[RatedModel], SafeString] = name_of
) -> SafeString:
    """As in "x, y, z and 4 others"."""
    names: list[str] = [name(model) for model in models[:MOST_NAMED]]
    if len(models) > MOST_NAMED:
        names[NAMED_OF_MANY:] = [f"{len(models) - NAMED_OF_MANY:,} others"]
    if len(names) == 1:
        return name(models[0])
    return format_html("{} {} {}", format_html_join(", ", "{}", zip(names[:-1])), last_link, names[-1])


def too_few_prompts(prompts: int) -> str:
    if prompts < FEWEST_PROMPTS:
        return f"A verdict takes at least {FEWEST_PROMPTS} prompts, and this rests on {prompts}."
    return (
        "Too much of the evidence lies on a few prompts, or on thin links between the models. "
        "A verdict takes votes that are spread more evenly."
    )


def outlook(shown: Shown, difference: Difference, gap: str = "this gap") -> str:
    """How many more prompts would settle an unclear difference."""
    if difference.more_prompts:
        would = "would have settled" if shown.closed else "would settle"
        more = f"{difference.more_prompts:,}"
        return format_html("If {} is real, about {} more prompts {} it.", gap, more, would)
    if not difference.tested:
        return ""
    would = "might never have settled" if shown.closed else "may never settle"
    return format_html("More prompts {} {}, as it is so small.", would, gap)


def early_stop(stop: EarlyStop) -> str:
    who = format_html("<bdi>{}</bdi> met the baseline in a round that stops early.", stop.model)
    return sentences(who, early_stop_in_words(stop), RUNS_HIGH if stop.verdict in ("better", "worse") else "")


def lie_apart(one: Estimate, other: Estimate) -> bool:
    return one.lower > other.upper or other.lower > one.upper


def why_intervals_look_surer(shown: Shown, subject: str) -> str:
    unit = shown.published.leaderboard.parameters.resample
    if unit == "prompt":
        return f"{subject} look surer because they come out too narrow when few prompts decide them."
    return (
        f"{subject} look surer because they treat each {unit} as independent, "
        "while the verdict also allows for the luck of which prompts were asked."
    )


def why_intervals_look_less_sure() -> str:
    return (
        "Intervals can overlap even so, as a difference is known better than the two ratings by themselves."
    )


def unnamed_prompts(shown: Shown) -> str:
    if not (shown.margins and shown.margins.unnamed_prompts):
        return ""
    return (
        "Battles that came without a prompt count as a prompt each. "
        "If they in fact shared prompts, this is surer than it should be."
    )


def no_margins(shown: Shown) -> str:
    if shown.published.awaits_margins:
        return "The verdicts of this snapshot are still being worked out. Look again in a few minutes."
    return "This snapshot is older than the site’s test of a difference, and its votes are no longer kept."
