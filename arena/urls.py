from django.conf import settings
from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import TemplateView

from arena.address_correction import correct_address
from arena.branding import accent, logo
from arena.first_admin import create_first_admin
from arena.metrics import metrics
from arena.staff import admin_login
from ratings.own_pages import own_page

admin.site.site_header = admin.site.site_title = settings.ARENA_NAME
admin.site.index_title = "Overview"
admin.site.login = admin_login  # type: ignore[method-assign]

handler400 = "arena.intake.bad_request"
_no_mail = TemplateView.as_view(template_name="arena/no_mail.html")

urlpatterns = [
    path("api/v1/manage/", include("remote.api.urls")),
    path("api/", include("ratings.api.urls")),
    path("", include("voting.urls")),
    path("", include("dumps.urls")),
    path("", include("ratings.pages.urls")),
    path("metrics", metrics, name="metrics"),
    path("logo", logo, name="logo"),
    path("accent.css", accent, name="accent"),
    path("pages/<slug:slug>/", own_page, name="own_page"),
    path("setup/<str:token>/", create_first_admin, name="first_admin"),
    path("account/", include("voting.account.urls")),
    *([] if settings.EMAIL_URL else [re_path(r"^accounts/(?:password/reset|email)/$", _no_mail)]),
    path(
        "accounts/correct-email/", correct_address if settings.EMAIL_URL else _no_mail, name="correct_address"
    ),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
]
