"""Correcting a mistyped address, which would otherwise keep its account and username locked for good."""

import time

from allauth.account.models import EmailAddress
from allauth.account.utils import has_verified_email
from allauth.core import ratelimit
from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

SESSION_KEY = "may_correct_address"
ALLOWED_SECONDS = 30 * 60


class AddressForm(forms.Form):
    email = forms.EmailField(label=gettext_lazy("Email"), max_length=254)


def allow_correction(request: HttpRequest, user: User | None) -> None:
    """For someone who has just proved who they are, and is kept out only by an unverified address."""
    request.session.pop(SESSION_KEY, None)
    if user and not has_verified_email(user):
        request.session[SESSION_KEY] = [user.pk, user.get_session_auth_hash(), time.time()]


def account_to_correct(request: HttpRequest) -> User | None:
    user_id, password_hash, since = request.session.get(SESSION_KEY, (None, "", 0))
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or user.get_session_auth_hash() != password_hash or has_verified_email(user):
        return None
    return user if abs(time.time() - since) < ALLOWED_SECONDS else None


@never_cache
@require_http_methods(["GET", "POST"])
def correct_address(request: HttpRequest) -> HttpResponse:
    user = account_to_correct(request)
    if user is None:
        messages.info(request, gettext("Sign in with your username first. Then you can correct the address."))
        return redirect("account_login")
    form = AddressForm(request.POST or None, initial={"email": user.email})
    if not form.is_valid():
        return render(request, "arena/correct_address.html", {"form": form})
    refusal: HttpResponse | None = ratelimit.consume_or_429(request, action="signup")
    if refusal:
        return refusal
    address = _replace_address(user, form.cleaned_data["email"].lower())
    address.send_confirmation(request, signup=True)
    messages.info(request, gettext("A new email is on its way to %(address)s.") % {"address": address.email})
    return redirect("account_email_verification_sent")


@transaction.atomic
def _replace_address(user: User, email: str) -> EmailAddress:
    """With a new row, so that the link which went to the wrong address confirms nothing."""
    EmailAddress.objects.filter(user=user).delete()
    user.email = email
    user.save(update_fields=["email"])
    return EmailAddress.objects.create(user=user, email=email, primary=True)
