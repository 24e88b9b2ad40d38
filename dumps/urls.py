from django.urls import re_path

from dumps import views

DUMP = r"(?P<dump_name>[0-9][0-9.-]*)"

urlpatterns = [
    re_path(r"^downloads/$", views.downloads, name="downloads"),
    re_path(r"^downloads/latest/$", views.downloads, name="latest_dump"),
    re_path(r"^downloads/engine/(?P<file_name>[A-Za-z0-9_.-]+)$", views.wheel, name="engine_wheel"),
    re_path(rf"^downloads/{DUMP}/$", views.downloads, name="dump"),
    re_path(
        r"^downloads/(?P<dump_name>[a-z0-9.-]+)/(?P<file_name>[A-Za-z0-9_.-]+)$",
        views.download,
        name="download",
    ),
]
