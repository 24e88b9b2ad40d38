"""Becoming a voter: by an invitation link, or by consenting from an account."""

import re

from allauth.core import ratelimit
from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from humaneval_ratings.errors import InputError
from humaneval_ratings.records import MAX_NAME_LENGTH
from voting.consent import agree
from voting.forms import ConsentForm
from voting.guests import admit_guest
from voting.invitations import carry_over_from, is_accepting, is_someone_else, join, round_to_vote_in
from voting.models import Invitation
from voting.participants import returning
from voting.rounds.readers import tell_before_agreeing
from voting.views.access import voting_url
from voting.voters import voter_of

# Crowd platforms add their worker's id to the link.
ID_PARAMETERS = ("participant", "PROLIFIC_PID", "workerId")


class JoinForm(ConsentForm):
    label = forms.CharField(
        label=_("Your name or participant id"),
        help_text=_("Only the organisers see it."),
        max_length=MAX_NAME_LENGTH,
        required=False,
    )
    field_order = ["label", "consent"]


class PrivateJoinForm(JoinForm):
    consent = forms.BooleanField(
        label=_("I agree that the organisers use my votes, and that they may be published anonymously."),
        label_suffix="",
        help_text=format_lazy(
            _(
                "Votes in a private round go to its organisers, who can export them without your name. They "
                "are published only if the organisers release the round. Your other votes here are always "
                "published. Published votes appear under a random token, with the day but not the time, "
                "under the licence {licence}, and cannot be recalled."
            ),
            licence=settings.ARENA_DATA_LICENCE,
        ),
    )


def _may_be_private(invitation: Invitation) -> bool:
    return invitation.round is not None and (invitation.covers_extensions or not invitation.round.is_public)


@never_cache
@require_http_methods(["GET", "POST"])
def invitation_page(request: HttpRequest, token: str) -> HttpResponse:
    invitation = get_object_or_404(Invitation.objects.select_related("round"), token=token)
    user = request.user if isinstance(request.user, User) else None
    label = next((request.GET[name].strip() for name in ID_PARAMETERS if name in request.GET), "")
    label = request.POST.get("label", label[:MAX_NAME_LENGTH]).strip()  # the link's, unless typed over
    if user and is_someone_else(user, invitation, label):
        user = None  # they get an account of their own
    if user and invitation.participants.filter(voter__user=user).exists():
        carry_over_from(invitation)
        return redirect(voting_url(round_to_vote_in(invitation, user)))
    form_class = PrivateJoinForm if _may_be_private(invitation) else JoinForm
    answers = request.POST.dict() | {"label": label} if request.method == "POST" else None
    form = form_class(answers, initial={"label": label})
    if form.is_valid():
        if user:
            tell_before_agreeing(user)
        try:
            with transaction.atomic():
                joined = join(invitation, user, form.cleaned_data["label"])
                agree(joined, form.terms)
            login(request, joined)
            return redirect(voting_url(round_to_vote_in(invitation, joined)))
        except InputError as error:
            form.add_error(None, str(error))
    accepting = is_accepting(invitation) or getattr(request, "lost_its_reply", False)
    context = {
        "form": form,
        "quota": invitation.quota,
        "for_a_round": invitation.round_id is not None,
        "lasting": invitation.covers_extensions,
        "accepting": accepting,
        "second_id": user is None and request.user.is_authenticated,
    }
    return render(request, "voting/join.html", context)


@never_cache
@require_http_methods(["GET", "POST"])
def rejoin(request: HttpRequest, key: str) -> HttpResponse:
    """Only the button signs in, as a chat program may fetch the link to preview it."""
    participant = returning(key)
    user = participant.voter.user if participant else None
    if participant and user and request.method == "POST":
        login(request, user)
        return redirect(voting_url(round_to_vote_in(participant.invitation, user)))
    return render(
        request, "voting/rejoin.html", {"participant": participant}, status=200 if participant else 404
    )


@never_cache
@require_http_methods(["GET", "POST"])
def consent(request: HttpRequest) -> HttpResponse:
    """Where guests are admitted, agreeing makes one of a visitor. Nothing is stored before that."""
    user = request.user if isinstance(request.user, User) else None
    if user is None and settings.ARENA_ACCESS != "guests":
        return redirect_to_login(request.get_full_path())
    form = ConsentForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        if user is None and not ratelimit.consume(request, action="new_guest"):
            return render(request, "voting/too_many_guests.html", status=429)
        if user:
            tell_before_agreeing(user)
        with transaction.atomic():
            agree(user or admit_guest(request), form.terms)
        onward = request.GET.get("next", "")
        return redirect(onward if re.fullmatch(r"/vote/[\w/]*", onward, re.ASCII) else "vote")
    voter = voter_of(user.pk) if user else None
    context = {"form": form, "has_changed": voter and voter.must_consent and form.terms.text}
    return render(request, "voting/consent.html", context)
