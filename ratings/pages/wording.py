"""Sentences about verdicts that several pages share. Names are set apart, as one may run right to left."""

from collections.abc import Callable, Sequence

from django.utils.html import conditional_escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext
from django_stubs_ext import StrOrPromise

from humaneval_ratings.compare.margins import FEWEST_PROMPTS, EarlyStop
from humaneval_ratings.compare.verdicts import Difference
from humaneval_ratings.leaderboard import Estimate, RatedModel
from ratings import notation
from ratings.pages.addresses import Shown

MOST_NAMED, NAMED_OF_MANY = 5, 3
RUNS_HIGH = gettext_lazy(
    "A win rate at an early stop runs a little high for the winner, as the votes ended on a good run."
)


def filled(message: str, **parts: object) -> SafeString:
    """A translated sentence as HTML. Like a template, it is trusted, and what goes into it is escaped."""
    return mark_safe(message % {name: conditional_escape(str(part)) for name, part in parts.items()})


def sentences(*parts: StrOrPromise) -> SafeString:
    return format_html_join(" ", "{}", ((part,) for part in parts if part))


def set_apart(name: str) -> SafeString:
    return format_html("<bdi>{}</bdi>", name)


def name_of(model: RatedModel) -> SafeString:
    return set_apart(model.model)


def name_with_caveat(model: RatedModel) -> SafeString:
    return filled(_("%(name)s (provisional)"), name=name_of(model)) if model.provisional else name_of(model)


def names_of(
    models: Sequence[RatedModel], last_link: str = "and", name: Callable[[RatedModel], SafeString] = name_of
) -> SafeString:
    """As in "x, y, z and 4 others"."""
    names = [name(model) for model in models[:MOST_NAMED]]
    if len(models) > MOST_NAMED:
        others = len(models) - NAMED_OF_MANY
        rest = ngettext("%(count)s other", "%(count)s others", others)
        names[NAMED_OF_MANY:] = [filled(rest, count=notation.whole(others))]
    if len(names) == 1:
        return names[0]
    listing = _("%(names)s or %(last)s") if last_link == "or" else _("%(names)s and %(last)s")
    comma = pgettext("between the items of a list", ", ")
    return filled(listing, names=format_html_join(comma, "{}", zip(names[:-1])), last=names[-1])


def too_few_prompts(prompts: int) -> str:
    if prompts < FEWEST_PROMPTS:
        message = _("A verdict takes at least %(needed)s prompts, and this rests on %(prompts)s.")
        return filled(message, needed=FEWEST_PROMPTS, prompts=prompts)
    return _(
        "Too much of the evidence lies on a few prompts, or on thin links between the models. "
        "A verdict takes votes that are spread more evenly."
    )


def outlook(shown: Shown, difference: Difference, gap: str = "") -> str:
    """How many more prompts would settle an unclear difference."""
    if difference.more_prompts and shown.closed:
        message = _("If %(gap)s is real, about %(more)s more prompts would have settled it.")
    elif difference.more_prompts:
        message = _("If %(gap)s is real, about %(more)s more prompts would settle it.")
    elif not difference.tested:
        return ""
    elif shown.closed:
        message = _("More prompts might never have settled %(gap)s, as it is so small.")
    else:
        message = _("More prompts may never settle %(gap)s, as it is so small.")
    return filled(message, gap=gap or _("this gap"), more=notation.whole(difference.more_prompts or 0))


def early_stop(stop: EarlyStop) -> str:
    who = filled(_("%(name)s met the baseline in a round that stops early."), name=set_apart(stop.model))
    return sentences(who, _how_it_stopped(stop), RUNS_HIGH if stop.verdict in ("better", "worse") else "")


def _how_it_stopped(stop: EarlyStop) -> str:
    """The engine's `early_stop_in_words`, in the page's language."""
    messages = {
        "unclear": ngettext(
            "The test that may stop the round early had not decided after %(votes)s vote.",
            "The test that may stop the round early had not decided after %(votes)s votes.",
            stop.votes,
        ),
        "equal": ngettext(
            "It was called equal to the baseline after %(votes)s vote, meaning within %(range)s.",
            "It was called equal to the baseline after %(votes)s votes, meaning within %(range)s.",
            stop.votes,
        ),
        "better": ngettext(
            "It was called better than the baseline after %(votes)s vote.",
            "It was called better than the baseline after %(votes)s votes.",
            stop.votes,
        ),
        "worse": ngettext(
            "It was called worse than the baseline after %(votes)s vote.",
            "It was called worse than the baseline after %(votes)s votes.",
            stop.votes,
        ),
    }
    return filled(
        messages[stop.verdict], votes=notation.whole(stop.votes), range=notation.equal_range(stop.margin)
    )


def lie_apart(one: Estimate, other: Estimate) -> bool:
    return one.lower > other.upper or other.lower > one.upper


def why_intervals_look_surer(shown: Shown, subject: str) -> str:
    unit = shown.published.leaderboard.parameters.resample
    if unit == "prompt":
        message = _("%(subject)s look surer because they come out too narrow when few prompts decide them.")
        return filled(message, subject=subject)
    each = {"vote": _("each vote"), "battle": _("each battle"), "voter": _("each voter")}
    message = _(
        "%(subject)s look surer because they treat %(each_unit)s as independent, "
        "while the verdict also allows for the luck of which prompts were asked."
    )
    return filled(message, subject=subject, each_unit=each[unit])


def why_intervals_look_less_sure() -> str:
    return _(
        "Intervals can overlap even so, as a difference is known better than the two ratings by themselves."
    )


def unnamed_prompts(shown: Shown) -> str:
    if not (shown.margins and shown.margins.unnamed_prompts):
        return ""
    return _(
        "Battles that came without a prompt count as a prompt each. "
        "If they in fact shared prompts, this is surer than it should be."
    )


def no_margins(shown: Shown) -> str:
    if shown.published.awaits_margins:
        return _("The verdicts of this snapshot are still being worked out. Look again in a few minutes.")
    return _("This snapshot is older than the site’s test of a difference, and its votes are no longer kept.")
