"""How this site's sign-in differs from django-allauth's."""

import logging
from collections.abc import Callable
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

logger = logging.getLogger(__name__)


class VerifyKnownAddress(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> Any:
        # An account from before mail was configured has no address to verify, and must not be locked out.
        return super().handle() if self.login.user.email else (None, True)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_client_ip(self, request: HttpRequest) -> str:
        try:
            return str(super().get_client_ip(request))
        except ImproperlyConfigured:  # fewer addresses than proxies: it came in behind the first of them
            return str(request.META["REMOTE_ADDR"])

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
        sign_on = request.path.startswith("/accounts/oidc/")
        logger.error(
            "The %s failed: %s", "sign-on provider" if sign_on else "mail server", type(error).__name__
        )
        return render(request, "arena/outage.html", {"sign_on": sign_on}, status=503)
