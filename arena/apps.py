from django.apps import AppConfig


class ArenaConfig(AppConfig):
    name = "arena"

    def ready(self) -> None:
        from arena import checks, staff  # noqa: F401  (they register checks and receivers)
