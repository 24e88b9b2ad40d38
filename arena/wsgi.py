import gc
from collections.abc import Iterable
from typing import Any

from django.core.wsgi import get_wsgi_application

import arena.celery  # noqa: F401  (names the settings, and points tasks at the broker)

_django = get_wsgi_application()

gc.freeze()  # so that the collector leaves the pages that forked servers share


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """Reads every request as UTF-8. Django obeys any other charset, before middleware could stop it."""
    kind, *parameters = environ.get("CONTENT_TYPE", "").split(";")
    if parameters:
        boundary = [each for each in parameters if each.strip().lower().startswith("boundary=")]
        environ["CONTENT_TYPE"] = ";".join([kind, *boundary[:1]])
    return _django(environ, start_response)
