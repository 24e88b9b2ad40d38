"""Testing an endpoint: by its list of models, which may mislead, and by one tiny call."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import QuerySet

from battles.generation.chat import endpoint_of, try_chat
from battles.generation.failures import CallFailed, Reach
from battles.generation.wire import exchange
from battles.models import Contestant, Endpoint, Modality
from battles.visibility import hidden_models, models_for

TEST_SECONDS = 10
CALL_SECONDS = 30  # a local server may first have to load the model


@dataclass(frozen=True)
class Listing:
    served: list[str]
    unlisted: list[str]


def list_models(endpoint: Endpoint, user: User | None = None) -> Listing:
    """What the endpoint serves, and which of our API names it does not list. Raises CallFailed."""
    entries = exchange(endpoint, lambda client: client.models.list(), TEST_SECONDS).get("data")
    if not isinstance(entries, list):
        raise CallFailed("The reply is not a list of models. The address usually ends in /v1.", Reach.MODEL)
    names = (entry.get("id") for entry in entries if isinstance(entry, dict))
    served = {name for name in names if isinstance(name, str) and name.isprintable()}
    wanted = _api_names(models_for(user).filter(endpoint=endpoint, retired_at=None))
    hidden = _api_names(hidden_models(user)) - wanted
    Endpoint.objects.filter(pk=endpoint.pk).update(paused_until=None)
    return Listing(sorted(served - hidden), sorted(wanted - served))


def _api_names(models: QuerySet[Contestant]) -> set[str]:
    return set(models.values_list("api_name", flat=True))


def model_to_try(endpoint: Endpoint, user: User | None = None) -> Contestant | None:
    """Its newest text model. There is no tiny call for a picture."""
    in_use = models_for(user).filter(endpoint=endpoint, retired_at=None, produces=Modality.TEXT)
    return in_use.order_by("-id").first()


def try_model(contestant: Contestant) -> None:
    """Raises CallFailed. Its success ends any pause that the endpoint had asked for."""
    try_chat(contestant, CALL_SECONDS)
    Endpoint.objects.filter(pk=endpoint_of(contestant).pk).update(paused_until=None)
