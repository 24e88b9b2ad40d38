from django.urls import path, re_path

from voting.views import ad_hoc, battle, joining, media, reporting

urlpatterns = [
    path("vote/", battle.vote, name="vote"),
    path("join/<slug:token>/", joining.invitation_page, name="join"),
    path("rejoin/<slug:key>/", joining.rejoin, name="rejoin"),
    path("vote/round/<slug:round_token>/", battle.vote, name="vote_in_round"),
    path("vote/consent/", joining.consent, name="consent"),
    path("vote/ask/", ad_hoc.ask, name="ask"),
    path("vote/ask/<slug:token>/", ad_hoc.question, name="question"),
    path("vote/ask/<slug:token>/stop/", ad_hoc.stop, name="stop_question"),
    path("vote/<slug:token>/follow-up/", ad_hoc.follow_up, name="follow_up"),
    path("vote/<slug:token>/offer/", ad_hoc.offer, name="offer"),
    path("vote/<slug:token>/report/", reporting.report, name="report"),
    path("vote/<slug:token>/", battle.showing, name="showing"),
    re_path(
        r"^vote/(?P<token>[0-9a-f]+)/media/(?P<part>prompt|left|right)$",
        media.showing_media,
        name="showing_media",
    ),
]
