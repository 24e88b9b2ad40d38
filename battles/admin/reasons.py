from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=500, widget=forms.Textarea(attrs={"rows": 3, "class": "vLargeTextField"})
    )


def ask_for_reason(request: HttpRequest, title: str, explanation: str) -> str | HttpResponse:
    """For a grave admin action: the reason once it is given, and until then the page that asks for it."""
    form = ReasonForm(request.POST if "reason" in request.POST else None)
    if form.is_valid():
        return str(form.cleaned_data["reason"])
    repeated = [
        (name, value)
        for name in ("action", "select_across", "_selected_action")
        for value in request.POST.getlist(name)
    ]
    context = {"title": title, "explanation": explanation, "form": form, "repeated": repeated}
    return render(request, "admin/reason.html", admin.site.each_context(request) | context)
