from django.urls import include, path

from ratings import api

urlpatterns = [
    path("", include("ratings.combining")),
    path("", include("ratings.pages.urls")),
    path("api/v1/leaderboard/", api.leaderboard, name="api_leaderboard"),
]
