from django.db.models import Q

from battles.visibility import finished_rounds


def publishable_votes() -> Q:
    """A round's votes stay sealed until it has closed and is public."""
    return Q(showing__round=None) | Q(showing__round__in=finished_rounds())
