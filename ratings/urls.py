from django.urls import path

from ratings import api, views

urlpatterns = [
    path("leaderboard/", views.leaderboard, name="leaderboard"),
    path("api/v1/leaderboard/", api.leaderboard, name="api_leaderboard"),
]
