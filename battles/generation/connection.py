"""Testing an endpoint without paying for an answer."""

from dataclasses import dataclass

from battles.generation.failures import CallFailed, Reach
from battles.generation.wire import exchange
from battles.models import Endpoint

TEST_SECONDS = 10


@dataclass(frozen=True)
class Listing:
    served: list[str]
    unlisted: list[str]


def list_models(endpoint: Endpoint) -> Listing:
    """What the endpoint serves, and which of our API names it does not list. Raises CallFailed."""
    entries = exchange(endpoint, lambda client: client.models.list(), TEST_SECONDS).get("data")
    if not isinstance(entries, list):
        raise CallFailed("The reply is not a list of models. The address usually ends in /v1.", Reach.MODEL)
    names = (entry.get("id") for entry in entries if isinstance(entry, dict))
    served = sorted(name for name in names if isinstance(name, str) and name.isprintable())
    wanted = endpoint.contestants.filter(retired_at=None).values_list("api_name", flat=True)
    Endpoint.objects.filter(pk=endpoint.pk).update(paused_until=None)
    return Listing(served, sorted(set(wanted) - set(served)))
