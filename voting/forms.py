from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from voting.voters import record_consent


class ConsentForm(forms.Form):
    """Part of sign-up, and shown alone to accounts that were made another way."""

    consent = forms.BooleanField(
        label=_("I agree that my votes are published anonymously."),
        label_suffix="",
        help_text=format_lazy(
            _(
                "They appear under a random token, with the day but not the time, under the licence "
                "{licence}. Your name is never published. Published votes cannot be recalled."
            ),
            licence=settings.ARENA_DATA_LICENCE,
        ),
    )
    field_order = ["username", "email", "password1", "password2", "consent"]

    def signup(self, request: HttpRequest, user: User) -> None:
        record_consent(user)
