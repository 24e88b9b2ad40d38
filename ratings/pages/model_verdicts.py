"""How one model stands against all the others of a board, in words."""

from collections import Counter

from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from ratings.pages import wording
from ratings.pages.addresses import Shown
from ratings.pages.meetings import Meeting


def verdicts_in_words(shown: Shown, name: str, meetings: list[Meeting]) -> str:
    if shown.margins is None:
        return wording.no_margins(shown)
    summary = _summary(meetings)
    stop = next((each.early_stop for each in meetings if each.early_stop), None)
    if stop and stop.baseline == name:
        return wording.sentences(summary, wording.RUNS_HIGH)
    if stop:
        return wording.sentences(summary, wording.early_stop(stop))
    if any(each.verdict == "unclear" and each.raw and each.raw.apart for each in meetings):
        return wording.sentences(
            summary, wording.why_intervals_look_surer(shown, _("The intervals and rank bands"))
        )
    return summary


def _summary(meetings: list[Meeting]) -> str:
    phrases = {
        "a": _("clearly ahead of %(number)s"),
        "b": _("clearly behind %(number)s"),
        "equal": _("about equal to %(number)s"),
        "unclear": _("too close to call against %(number)s"),
        "untested": _("too little data against %(number)s"),
        "unlinked": _("not linked by battles to %(number)s"),
    }
    counts = Counter(each.kind if each.raw else "unlinked" for each in meetings)
    parts = [phrase % {"number": intcomma(counts[kind])} for kind, phrase in phrases.items() if counts[kind]]
    sentence = ngettext(
        "Of %(number)s other model: %(verdicts)s.", "Of %(number)s other models: %(verdicts)s.", len(meetings)
    )
    comma = pgettext("between the items of a list", ", ")
    return sentence % {"number": intcomma(len(meetings)), "verdicts": comma.join(parts)}
