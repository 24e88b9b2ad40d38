from django.urls import include, path

urlpatterns = [
    path("", include("ratings.combining")),
    path("", include("ratings.pages.urls")),
]
