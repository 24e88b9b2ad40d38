"""How this site's sign-in differs from django-allauth's."""

import logging
from collections.abc import Callable
from smtplib import SMTPRecipientsRefused
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from allauth.core import ratelimit
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.forms import SignupForm
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from arena.address_correction import account_to_correct, allow_correction
from arena.resent_forms import remember

logger = logging.getLogger(__name__)


class VerifyKnownAddress(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> Any:
        user = self.login.user  # None after a sign-up with an address that has an account already
        if user and not user.email:
            return None, True  # an account from before mail was configured must not be locked out
        allow_correction(self.request, user)
        return super().handle()


class SignOnForm(SignupForm):  # type: ignore[misc]
    """For a first single sign-on where there is no mail. Allauth's own insists on a field for the address."""

    def __init__(self, *args: Any, sociallogin: SocialLogin, **kwargs: Any) -> None:
        self.sociallogin = sociallogin
        kwargs["initial"] = get_adapter().get_signup_form_initial_data(sociallogin)
        super(SignupForm, self).__init__(*args, **kwargs)


class SignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return (
            settings.ARENA_ACCESS != "members" or sociallogin.account.provider not in settings.OPEN_PROVIDERS
        )


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return bool(settings.ARENA_ACCESS != "members")

    def get_client_ip(self, request: HttpRequest) -> str:
        try:
            return str(super().get_client_ip(request))
        except ImproperlyConfigured:  # fewer addresses than proxies: it came in behind the first of them
            return str(request.META["REMOTE_ADDR"])

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = {"name": settings.ARENA_NAME, "domain": self.request.get_host()}
        try:
            super().send_mail(template_prefix, email, context | {"current_site": site})
        except OSError:
            # Otherwise the next try, for some minutes, would send nothing and say that it had.
            ratelimit.clear(self.request, action="confirm_email", key=email.lower())
            raise

    def get_login_stages(self) -> list[str]:
        usual = f"{EmailVerificationStage.__module__}.{EmailVerificationStage.__name__}"
        ours = f"{__name__}.{VerifyKnownAddress.__name__}"
        return [ours if stage == usual else stage for stage in super().get_login_stages()]


class OutageMiddleware:
    """Says so when the mail server or the sign-on provider fails. Both of their clients raise OSErrors."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (isinstance(error, OSError) and request.path.startswith("/accounts/")):
            return None
        if isinstance(error, SMTPRecipientsRefused) and account_to_correct(request):
            messages.warning(request, _("The mail server refused that address, so no email was sent."))
            return redirect("correct_address")
        sign_on = request.path.startswith(("/accounts/oidc/", "/accounts/github/"))
        logger.error(
            "The %s failed: %s", "sign-on provider" if sign_on else "mail server", type(error).__name__
        )
        if request.path.endswith("/signup/"):
            unsent = _("Your account exists, but the email could not be sent. Sign in later to get it.")
            remember(request, reverse("account_login"), unsent)
        return render(request, "arena/outage.html", {"sign_on": sign_on}, status=503)
