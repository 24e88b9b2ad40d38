"""The page on which readers weigh a round's dimensions."""

from django.urls import path
from django.views.generic import RedirectView

urlpatterns = [
    path(
        "leaderboard/combine/",
        RedirectView.as_view(pattern_name="leaderboard", query_string=True),
        name="combine",
    )
]
