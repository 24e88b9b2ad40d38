from django.urls import path

from voting.views import account

urlpatterns = [
    path("", account.account, name="account"),
    path("data.json", account.download, name="account_data"),
    path("delete/", account.delete, name="account_delete"),
]
