from django.urls import path

from voting import views

urlpatterns = [
    path("vote/", views.vote, name="vote"),
    path("vote/consent/", views.consent, name="consent"),
    path("vote/<slug:token>/", views.showing, name="showing"),
]
