"""How this site's sign-in differs from django-allauth's."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest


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
