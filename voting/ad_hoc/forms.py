"""The boxes in which a voter types a question or a follow-up."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

MAX_CHARACTERS = 8000


class PromptField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_CHARACTERS, **options)
        del self.widget.attrs["maxlength"]  # it would cut a pasted text short in silence

    def to_python(self, value: object) -> str:
        """Browsers count a line break as one character, and send two."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class QuestionForm(forms.Form):
    text = PromptField(
        label=_("Your question"),
        widget=forms.Textarea({"rows": 5, "dir": "auto", "autofocus": True}),
        help_text=_(
            "Your question is sent to outside providers of AI models, so leave out anything personal or "
            "confidential. This site stores it, and does not publish it unless you offer it to the curators."
        ),
    )


class FollowUpForm(forms.Form):
    text = PromptField(
        label=_("Ask a follow-up before you vote"), widget=forms.Textarea({"rows": 2, "dir": "auto"})
    )
