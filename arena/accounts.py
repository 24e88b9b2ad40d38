"""How this site's sign-in differs from django-allauth's."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage


class VerifyKnownAddress(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> Any:
        # An account from before mail was configured has no address to verify, and must not be locked out.
        return super().handle() if self.login.user.email else (None, True)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_login_stages(self) -> list[str]:
        usual = f"{EmailVerificationStage.__module__}.{EmailVerificationStage.__name__}"
        ours = f"{__name__}.{VerifyKnownAddress.__name__}"
        return [ours if stage == usual else stage for stage in super().get_login_stages()]
