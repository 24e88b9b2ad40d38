from django.apps import AppConfig
from django.db.models.signals import post_migrate


class VotingConfig(AppConfig):
    name = "voting"

    def ready(self) -> None:
        from voting.roles import create_roles

        post_migrate.connect(create_roles)
