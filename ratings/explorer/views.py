"""The list of battles, one battle, and their media. None is cached, so that a takedown holds at once."""

from collections.abc import Callable
from dataclasses import asdict, fields, replace
from functools import partial, wraps

import numpy as np
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.cache import get_conditional_response
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from battles.media import Media
from battles.models import Battle, Round
from battles.tokens import is_token
from infra.file_store import file_bytes
from infra.ranges import range_response
from ratings import snapshots
from ratings.explorer.index import State, index_of
from ratings.explorer.reading import Card, Reading
from ratings.explorer.search import HALF_POINTS, OPEN_ARENA, OVERALL, SORTS, Filters, search
from ratings.pages.addresses import asked_snapshot, choice, page_url
from ratings.pages.serving import AddressError, asks_for_own_results
from ratings.snapshots import OwnResults, Published
from voting.rounds.readers import tell_reader
from voting.visibility import comments_for
from voting.why import reason_name

PAGE = 12
MOST_COMMENTS = 200
NOT_HERE = gettext_lazy("There is no such battle here. It may be unpublished, taken down, or in play.")

Page = Callable[..., HttpResponse]


def _explorer_page(view: Page) -> Page:
    """Gives the view its reading. An organiser first agrees to what reading a running round costs."""

    @require_http_methods(["GET", "HEAD", "POST"])
    @never_cache
    @wraps(view)
    def serve(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            published = _published(request)
            running = _running(published)
            if running and not _has_agreed(request, running):
                return _ask_to_agree(request, running)
            index = index_of(published) if published else None
            if published is None or index is None:
                raise AddressError(
                    _("No battles can be read yet. They appear with the next dump."),
                    404 if arguments else 200,
                )
            reading = Reading(published, index)
            if reading.is_withdrawn:
                raise AddressError(
                    _("Files of the newest dump were withdrawn. Battles return with the next complete one."),
                    410,
                )
            return view(request, reading, **arguments)
        except AddressError as error:
            return render(request, "ratings/explorer/closed.html", {"error": error}, status=error.status)

    return serve


@_explorer_page
def battles(request: HttpRequest, reading: Reading) -> HttpResponse:
    filters = _filters(request)
    sort = choice(request, "sort", SORTS, "wins" if filters.outcome == "win" else "losses")
    found = search(reading.index, filters, in_play_too=reading.shows_in_play)
    page = Paginator(range(len(found.rows)), PAGE).get_page(request.GET.get("page"))
    rows = found.in_order(sort, (page.number - 1) * PAGE, page.number * PAGE)
    cards = _told(request, reading, reading.cards(rows, found.model))
    kept = {"snapshot": reading.published.name if reading.is_own else ""}
    address = partial(page_url, "battles", **asdict(filters), sort=sort, **kept)
    context = {
        "reading": reading,
        "filters": filters,
        "selects": _selects(reading, filters, sort),
        "hidden": kept | {"modality": filters.modality},
        "found": found,
        "page": page,
        "cards": cards,
        "gone": len(rows) - len(cards),
        "gallery": bool(cards) and all(card.filing.board.modality == "image" for card in cards),
        "other_snapshot": request.GET.get("snapshot", "") not in ("", "latest", reading.published.name),
        "previous_url": page.has_previous() and address(page=str(page.number - 1)),
        "next_url": page.has_next() and address(page=str(page.number + 1)),
        "all_url": page_url("battles", **kept),
        "modality": filters.modality if found.matches else "",
        "elsewhere": None if len(found.rows) else _elsewhere(reading, filters, kept),
    }
    return render(request, "ratings/explorer/battles.html", context)


@_explorer_page
def battle(request: HttpRequest, reading: Reading, token: str) -> HttpResponse:
    index = reading.index
    pk = Battle.objects.filter(token=token).values_list("pk", flat=True).first()
    least = State.IN_PLAY if reading.shows_in_play else State.READABLE
    rows = [
        row for row in np.flatnonzero(index["battle"] == (pk or -1)).tolist() if index["state"][row] >= least
    ]
    if not (cards := _told(request, reading, reading.cards(rows))):
        raise AddressError(str(NOT_HERE))
    (card,) = cards
    snapshot = reading.published.name if reading.is_own else ""
    a, b = (answer.model for answer in card.answers)
    context = {
        "reading": reading,
        "card": card,
        "comments": _comments(request, reading, card),
        "all_url": page_url("battles", snapshot=snapshot),
        "pair_url": page_url("battles", model=a, opponent=b, snapshot=snapshot),
    }
    return render(request, "ratings/explorer/battle.html", context)


@require_safe
def published_file(request: HttpRequest, token: str) -> HttpResponseBase:
    """What the newest dump lists, in play or not, as with its texts."""
    try:
        published = _published(request)
    except AddressError:
        raise Http404 from None
    index = index_of(published) if published and is_token(token) else None
    if published is None or index is None or token not in index.files:
        raise Http404
    reading, running = Reading(published, index), _running(published)
    stored = (
        reading.outputs.filter(token=token).values_list("media", flat=True).first()
        or reading.prompts.filter(token=token).values_list("attachment", flat=True).first()
    )
    if not stored or reading.is_withdrawn or (running and not _has_agreed(request, running)):
        raise Http404
    media = Media(**stored)
    etag, read = f'"{media.digest}"', partial(file_bytes, media.name)
    response = get_conditional_response(request, etag) or range_response(
        request, read, media.size, media.content_type, etag
    )
    response["Cache-Control"] = "private, no-cache"  # a browser may keep it, and must ask each time
    return response


def _published(request: HttpRequest) -> Published | None:
    return asked_snapshot(request)[0] if asks_for_own_results(request) else snapshots.current()


def _running(published: Published | None) -> Round | None:
    if isinstance(published, OwnResults) and published.round.state == Round.State.OPEN:
        return published.round
    return None


def _has_agreed(request: HttpRequest, running: Round) -> bool:
    return running.readers.filter(pk=request.user.pk or 0).exists()


def _ask_to_agree(request: HttpRequest, running: Round) -> HttpResponse:
    if request.method == "POST" and isinstance(request.user, User):
        tell_reader(request.user, running)
        return redirect(request.get_full_path())
    return render(request, "ratings/explorer/agree.html", {"round": running})


def _told(request: HttpRequest, reading: Reading, cards: list[Card]) -> list[Card]:
    """Some may have been judged since the reader agreed."""
    if (running := _running(reading.published)) and isinstance(request.user, User):
        tell_reader(request.user, running, [card.battle.pk for card in cards])
    return cards


def _filters(request: HttpRequest) -> Filters:
    filters = Filters(**{each.name: request.GET.get(each.name, "") for each in fields(Filters)})
    choice(request, "outcome", HALF_POINTS, "win")
    if not filters.model and filters.opponent:
        turned = {"win": "loss", "loss": "win"}.get(filters.outcome, filters.outcome)
        return replace(filters, model=filters.opponent, opponent="", outcome=turned)
    if not filters.model and filters.outcome != "tie":  # someone wins and someone loses each of the others
        return replace(filters, outcome="")
    return replace(filters, opponent="") if filters.opponent == filters.model else filters


def _elsewhere(reading: Reading, filters: Filters, kept: dict[str, str]) -> tuple[int, str] | None:
    """For an empty list: how many of the same models' battles can be read, and where."""
    wider = Filters(model=filters.model, opponent=filters.opponent)
    readable = len(search(reading.index, wider, in_play_too=reading.shows_in_play).rows)
    return (readable, page_url("battles", **asdict(wider), **kept)) if readable else None


def _selects(reading: Reading, filters: Filters, sort: str) -> list[tuple[str, str, str, dict[str, str]]]:
    """Each one's name, title, value and labelled options. One with nothing to choose is left out."""
    choices = reading.index.choices
    listed = {
        "model": choices["model"],
        "opponent": choices["model"],
        "outcome": list(HALF_POINTS),
        "round": choices["round"] and [OPEN_ARENA, *choices["round"]],
        "dimension": choices["dimension"] and [OVERALL, *choices["dimension"]],
        "category": choices["category"],
        "tag": choices["tag"],
        "reason": choices["reason"],
    }
    titles = {
        "model": _("Model"),
        "opponent": _("Opponent"),
        "outcome": _("Outcome"),
        "round": _("Round"),
        "dimension": _("Dimension"),
        "category": _("Category"),
        "tag": _("Tag"),
        "reason": _("Reason"),
    }
    # All other options are names, which stay as they are.
    words = {
        "outcome": {"win": _("win"), "tie": _("tie"), "loss": _("loss")},
        "round": {OPEN_ARENA: _("(open arena)")},
        "dimension": {OVERALL: _("(overall)")},
        "reason": {each: reason_name(each) for each in choices["reason"]},
    }
    selects = []
    for name, names in listed.items():
        value = getattr(filters, name)
        if names or value:
            labels = {"": _("Any")} | words.get(name, {})
            options = {each: labels.get(each, each) for each in ("", *names, value)}
            selects.append((name, titles[name], value, options))
    return [*selects, ("sort", _("Sort"), sort, {name: str(label) for name, label in SORTS.items()})]


def _comments(request: HttpRequest, reading: Reading, card: Card) -> list[tuple[str, str]]:
    """Each with what its vote chose."""
    if not isinstance(request.user, User):
        return []
    comments = comments_for(request.user, _running(reading.published)).filter(
        vote__showing__battle=card.battle
    )
    a, b = (answer.model for answer in card.answers)
    chose = {
        "model_a": _("For %(name)s") % {"name": a},
        "model_b": _("For %(name)s") % {"name": b},
        "tie": _("A tie"),
        "both_bad": _("Both are bad"),
    }
    rows = comments.order_by("vote__winner", "text").values_list("vote__winner", "text")[:MOST_COMMENTS]
    return [(chose[winner], text) for winner, text in rows]
