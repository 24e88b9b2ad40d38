from django.http import HttpResponse
from rest_framework.decorators import api_view
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from ratings import snapshots


@api_view(["GET", "HEAD"])
def leaderboard(request: Request) -> HttpResponse:
    """The current leaderboard.json, byte for byte."""
    published = snapshots.current()
    if published is None:
        raise NotFound("Nothing has been published yet.")
    return HttpResponse(published.leaderboard_bytes, content_type="application/json")
