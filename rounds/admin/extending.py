"""The form that adds models to a round."""

from typing import Any

from django import forms
from django.contrib.auth.models import User

from battles.models import Round
from battles.visibility import models_for, parts_of
from humaneval_ratings.records import MAX_NAME_LENGTH
from rounds.extending import models_in
from rounds.files import RoundFile, save_draft


class ExtensionForm(forms.Form):
    """It starts from what would be inherited. The draft's own settings have the rest."""

    name = forms.CharField(max_length=MAX_NAME_LENGTH, help_text="Of the extension, such as Week 12.")
    models: Any = forms.ModelMultipleChoiceField(
        None, label="New models", widget=forms.CheckboxSelectMultiple
    )
    battles_per_model = forms.IntegerField(min_value=1)
    baseline: Any = forms.ModelChoiceField(
        None, required=False, empty_label="None: they meet the round's models"
    )
    stop = forms.ChoiceField(choices=Round.Stop.choices, help_text="Stopping early needs a baseline.")
    reveal = forms.ChoiceField(choices=Round.Reveal.choices, label="Reveal authors")
    private = forms.BooleanField(required=False, help_text="Nothing is public until you release it.")

    def __init__(self, parent: Round, user: User, *data: Any) -> None:
        inherited = ("battles_per_model", "baseline", "stop", "reveal", "private")
        super().__init__(*data)
        self.initial = {name: getattr(parent, name) for name in inherited}
        self._parent = parent
        self._user = user
        earlier = models_in(parts_of(parent))
        fields: dict[str, Any] = self.fields
        fields["models"].queryset = (
            models_for(user).filter(outputs__isnull=False).exclude(pk__in=earlier).distinct()
        )
        self.initial["private"] |= fields["models"].queryset.filter(unreleased=True).exists()
        fields["baseline"].queryset = earlier

    def save(self) -> Round:
        given: dict[str, Any] = self.cleaned_data | {
            "extends": self._parent.name,
            "models": [model.name for model in self.cleaned_data["models"]],
            "baseline": getattr(self.cleaned_data["baseline"], "name", ""),
        }
        return save_draft(RoundFile(**given), self._user)
