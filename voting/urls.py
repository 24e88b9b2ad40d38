from django.urls import path

from voting import joining, reporting, views
from voting.ad_hoc import views as ad_hoc

urlpatterns = [
    path("vote/", views.vote, name="vote"),
    path("join/<slug:token>/", joining.invitation_page, name="join"),
    path("vote/round/<slug:round_token>/", views.vote, name="vote_in_round"),
    path("vote/consent/", views.consent, name="consent"),
    path("vote/ask/", ad_hoc.ask, name="ask"),
    path("vote/ask/<slug:token>/", ad_hoc.question, name="question"),
    path("vote/<slug:token>/offer/", ad_hoc.offer, name="offer"),
    path("vote/<slug:token>/report/", reporting.report, name="report"),
    path("vote/<slug:token>/", views.showing, name="showing"),
]
