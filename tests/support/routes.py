"""Every route of the site."""

from django.urls import URLResolver, get_resolver


def all_routes(patterns=None, prefix=""):
    """Pairs of the whole pattern, as `resolve().route` gives it, and its last part."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = URLResolver._join_route(prefix, str(each.pattern))
        if isinstance(each, URLResolver):
            yield from all_routes(each.url_patterns, route)
        else:
            yield route, each
