from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from arena import views

admin.site.site_header = admin.site.site_title = settings.ARENA_NAME
admin.site.index_title = "Administration"

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="leaderboard"), name="home"),
    path("", include("voting.urls")),
    path("", include("voting.media")),
    path("", include("dumps.urls")),
    path("", include("ratings.urls")),
    path("healthz", views.healthz, name="healthz"),
    path("setup/<str:token>/", views.create_first_admin, name="first_admin"),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
]
