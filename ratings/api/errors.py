"""Every failure of the API is JSON with one sentence, and tells nothing of the server's insides."""

import logging
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from rest_framework import exceptions, views
from rest_framework.response import Response

logger = logging.getLogger(__name__)


class Unavailable(exceptions.APIException):
    status_code = 503


def exception_handler(error: Exception, context: dict[str, Any]) -> Response:
    response = views.exception_handler(error, context)
    if response is None:
        return exception_handler(_explained(error, context["request"].path), context)
    response["Cache-Control"] = "no-store"
    return response


def _explained(error: Exception, path: str) -> exceptions.APIException:
    if isinstance(error, SuspiciousOperation):
        return exceptions.ParseError("The request cannot be read. It may have too many parameters.")
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The API cannot reach the database: %s", error)
        return Unavailable("The database is out of reach. Try again shortly.")
    logger.error("The API failed at %s", path, exc_info=error)
    return exceptions.APIException("The server failed. The error has been logged.")
