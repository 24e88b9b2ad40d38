from django.urls import include, path

from ratings import api, views

urlpatterns = [
    path("", include("ratings.combining")),
    path("", views.leaderboard, name="home"),
    path("leaderboard/", views.leaderboard, name="leaderboard"),
    path("api/v1/leaderboard/", api.leaderboard, name="api_leaderboard"),
]
