from django.urls import path

from voting.account import views

urlpatterns = [
    path("", views.account, name="account"),
    path("data.json", views.download, name="account_data"),
    path("delete/", views.delete, name="account_delete"),
]
