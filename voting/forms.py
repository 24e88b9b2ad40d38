from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from infra.staff_texts import render_line
from voting.consent import Terms, agree, text_in_force
from voting.guests import take_over

USUAL_STATEMENT = _("I agree that my votes are published anonymously.")


class ConsentForm(forms.Form):
    """Part of sign-up, and shown alone to accounts that were made another way."""

    consent = forms.BooleanField(
        label=USUAL_STATEMENT,
        label_suffix="",
        help_text=format_lazy(
            _(
                "Votes that count appear under a random token, with the day but not the time, under the "
                "licence {licence}. Your name is never published. Published votes cannot be recalled."
            ),
            licence=settings.ARENA_DATA_LICENCE,
        ),
    )
    field_order = ["username", "email", "password1", "password2", "consent"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        box, text = self.fields["consent"], text_in_force()
        if settings.ARENA_ACCESS == "guests" and box.label == USUAL_STATEMENT:
            box.label = _("I agree that any of my votes that count are published anonymously.")
        elif settings.ARENA_ACCESS == "members":  # the consent goes further, as the arena may open one day
            for_now = _("At present, only members of this arena can read them.")
            box.help_text = f"{box.help_text} {for_now}"
        self.terms = Terms(text, f"{text.statement if text else box.label}\n\n{box.help_text}")
        if text:
            box.label = render_line(text.statement)
            # The tick says which text it was set beside.
            box.widget = forms.CheckboxInput({"value": text.pk}, check_test=lambda ticked: False)

    def clean_consent(self) -> bool:
        ticked = self.data.get("consent", "")
        if self.terms.text and ticked != str(self.terms.text.pk):
            raise forms.ValidationError(_("This text has changed since you opened the page. Read it again."))
        return True

    def signup(self, request: HttpRequest, user: User) -> None:
        take_over(request, user)  # now, as they may confirm their address in another browser
        agree(user, self.terms)
