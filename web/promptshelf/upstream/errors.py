"""Failures of a server. Each message is plain words, and holds no secret."""


class UpstreamError(Exception):
    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(UpstreamError):
    """The server works, and answered with this JSON-RPC error."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class TimedOut(UpstreamError):
    pass


class NeedsAuth(UpstreamError):
    """The server wants an OAuth authorization that nobody has given yet."""
