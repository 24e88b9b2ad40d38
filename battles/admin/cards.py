"""A model's card in the admin: its part of the model's form, and the page that imports a table of them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User

from battles.admin.imports import Preview, UploadForm
from battles.importing.amounts import as_context_length, as_size
from battles.importing.cards import CardImport, CardOptions
from battles.models import Contestant
from battles.models.cards import CARD_FIELDS
from humaneval_ratings.convert.cells import RowError

PREVIEW_VALUES = 100
CARD_FIELDSET: tuple[str, Any] = (
    "Card",
    {"fields": CARD_FIELDS, "description": "Public once the model has entered. Leave blank what is unknown."},
)


class CountField(forms.CharField):
    """Takes 7B or 128k, as an import does."""

    def __init__(self, read: Callable[[object], int], help_text: str) -> None:
        super().__init__(required=False, help_text=help_text)
        self.read = read

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        try:
            return self.read(text) if text else None
        except RowError as error:
            raise forms.ValidationError(f"{error}.") from None


class ContestantForm(forms.ModelForm[Contestant]):
    size = CountField(as_size, "All its parameters, as in 7B or 350M.")
    context_length = CountField(as_context_length, "In tokens, as in 128k or 131072.")

    class Meta:
        widgets = {"description": forms.Textarea(attrs={"rows": 4, "class": "vLargeTextField"})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if length := self.initial.get("context_length"):  # a short one is taken only with its unit
            self.initial["context_length"] = f"{length:,} tokens"
        for name in self.fields.keys() & {"input_price", "output_price"}:
            self.fields[name].help_text = f"In {settings.ARENA_CURRENCY} per million tokens. 0 means free."


class CardUpload(UploadForm):
    title = "Import model cards"
    permissions = ("battles.change_contestant",)
    headings = ("Model", "Field", "New value")
    skip_unknown = forms.BooleanField(label="Skip unknown models", required=False)
    model_column = forms.CharField(
        label="Model column",
        required=False,
        empty_value=None,
        help_text="Name it only when it is not found by itself.",
    )
    date_format = forms.CharField(
        label="Date format",
        required=False,
        empty_value=None,
        help_text="Only for dates such as 01/02/2030: %d/%m/%Y has the day first, and %m/%d/%Y the month.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["file"].help_text += (
            f" It has a column named model, and any of: {', '.join(CARD_FIELDS)}, maker, licence."
            f" Prices are in {settings.ARENA_CURRENCY} per million tokens. An empty cell changes nothing."
        )

    def run(self, path: Path, options: dict[str, Any], by: User, *, save: bool) -> Preview:
        pending = CardImport(path, CardOptions(**options), by)
        return pending.save() if save else pending.report, pending.preview()[:PREVIEW_VALUES]
