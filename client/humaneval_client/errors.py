class ArenaError(Exception):
    """The text is the server's own message, where it sent one. `status` is then its HTTP status."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class InputError(ArenaError):
    """A file, an option or a step cannot be used. Nothing was stored."""


class AuthenticationError(ArenaError):
    """The token is missing, wrong, expired or revoked."""


class ForbiddenError(ArenaError):
    """The token is read-only, or its user lacks a permission."""


class NotFoundError(ArenaError):
    """There is no such thing, as far as this user may know."""


class ServerError(ArenaError):
    """The arena failed, or what answered is no arena."""


class UnreachableError(ArenaError):
    """No answer came, however often it was tried. The call is safe to repeat."""


class WaitTimeoutError(ArenaError, TimeoutError):
    """The time to wait is over. The work goes on in the arena."""
