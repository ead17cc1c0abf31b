"""Failures of a server. Each message is plain words, and holds no secret."""


class UpstreamError(Exception):
    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(UpstreamError):
    """The server works, and answered with this JSON-RPC error."""

    def __init__(self, message: str, code: int, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


class TimedOut(UpstreamError):
    pass


class NeedsAuth(UpstreamError):
    """The server wants an OAuth authorization that nobody has given yet."""


class Disconnected(UpstreamError):
    """The server went away. A request that was in flight may have run."""


class Unexplained(Disconnected):
    """A child has ended, and its error output is not for everyone to read."""

    def __init__(self, ending: str) -> None:
        super().__init__(f"{ending} Its error output is not shown, as it may hold people's input.")
        self.ending = ending


class Unreachable(UpstreamError):
    """No connection could be made, so nothing was sent."""


class SessionExpired(UpstreamError):
    """The server no longer knows the session, so it did not run the request."""


class HttpError(UpstreamError):
    def __init__(self, message: str, status: int, *, retry_after: float | None = None) -> None:
        super().__init__(message, retry_after=retry_after)
        self.status = status
