"""The least that a view can do, to be served beside the arena's own."""

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import models
from django.http import HttpResponse
from django.urls import path

from arena.urls import urlpatterns as arena_patterns


class Click(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    choice = models.CharField(max_length=8)

    class Meta:
        app_label = "baseline"

    def __str__(self) -> str:
        return self.choice


@login_required
def insert(request):
    Click.objects.create(user=request.user, choice=request.POST["choice"])
    return HttpResponse("ok")


def empty(request):
    return HttpResponse("ok")


urlpatterns = [path("baseline/insert/", insert), path("baseline/empty/", empty), *arena_patterns]
