import json
from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from voting.models import QualityPolicy
from voting.qualification import check_policy, save_policy
from voting.quality.parameters import read_parameters


class StorableJSON(json.JSONDecoder):
    """Refuses what JSON can spell and a database cannot hold: NUL, half a surrogate pair, NaN."""

    def decode(self, s: str, *args: Any) -> Any:
        try:
            value = super().decode(s)
            written = json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError) as error:
            raise json.JSONDecodeError(str(error), s, 0) from None
        if b"\\u0000" in written:
            raise json.JSONDecodeError("NUL", s, 0)
        return value


class PolicyForm(forms.ModelForm[QualityPolicy]):
    def clean_parameters(self) -> dict[str, Any]:
        given = self.cleaned_data["parameters"] or {}
        if not isinstance(given, dict):
            raise forms.ValidationError('Give an object, such as {"name": 1.5}.')
        try:
            read_parameters(given)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return given

    def clean(self) -> dict[str, Any] | None:
        if not self.errors:
            check_policy(QualityPolicy(**self.cleaned_data))
        return super().clean()


@admin.register(QualityPolicy)
class PolicyAdmin(admin.ModelAdmin[QualityPolicy]):
    form = PolicyForm
    formfield_overrides = {models.JSONField: {"decoder": StorableJSON}}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:voting_qualitypolicy_change", 1)

    def get_object(
        self, request: HttpRequest, object_id: str, from_field: str | None = None
    ) -> QualityPolicy:
        return QualityPolicy.current()

    def save_model(self, request: HttpRequest, obj: QualityPolicy, form: Any, change: bool) -> None:
        save_policy(obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
