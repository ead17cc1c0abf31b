"""Puts network failures and HTTP error statuses into plain words."""

import json
import os
import socket
import ssl
import time
from collections.abc import Iterator
from email.utils import mktime_tz, parsedate_tz

import httpx2

from promptshelf.sdk.private_names import PerRequestError, is_sse_transport
from promptshelf.sources.spec import ServerSpec
from promptshelf.upstream.errors import (
    Disconnected,
    HttpError,
    NeedsAuth,
    SessionExpired,
    TimedOut,
    Unreachable,
    UpstreamError,
)

# Statuses that are about the server or our credentials, and say nothing of the request itself.
UNAVAILABLE_STATUSES = frozenset({401, 429, 502, 503, 504})
MAX_RETRY_AFTER_SECONDS = 86_400

NEEDS_AUTH = "The server needs an OAuth authorization (HTTP 401)."


class RequestFailed(PerRequestError):
    """The SDK hands this kind of error to the request's caller, and keeps the transport open."""

    def __init__(self, error: UpstreamError) -> None:
        super().__init__(type(error).__name__)
        self.error = error


def network_error(error: httpx2.RequestError) -> UpstreamError:
    if isinstance(error, httpx2.ConnectTimeout):
        return TimedOut("The attempt to connect timed out.")
    if isinstance(error, httpx2.TimeoutException):
        return TimedOut("The server did not answer in time.")
    if isinstance(error, httpx2.LocalProtocolError):  # Its text would quote the header.
        return UpstreamError("A configured header holds a character that HTTP does not allow.")
    if isinstance(error, httpx2.DecodingError):
        return UpstreamError("The server's reply could not be decompressed.")
    if isinstance(error, httpx2.ConnectError | httpx2.ProxyError | httpx2.UnsupportedProtocol):
        address = error.request.url.netloc.decode()
        return Unreachable(f"Could not connect to {address}: {_why_unreachable(error)}.")
    return Disconnected("The server closed the connection before it answered.")


def _why_unreachable(error: BaseException) -> str:
    for cause in _chain(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = getattr(cause, "verify_message", cause)
            return f"its TLS certificate is not trusted ({reason})"
        if isinstance(cause, ssl.SSLError):
            return f"the TLS handshake failed ({cause.reason})"
        if isinstance(cause, socket.gaierror):
            return "the host name was not found"
        if isinstance(cause, OSError) and cause.errno:
            return os.strerror(cause.errno).lower()
    return str(error).rstrip(".") or type(error).__name__


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__


def status_error(response: httpx2.Response, body: bytes, spec: ServerSpec) -> UpstreamError | None:
    """The failure behind an error status, or None if it only wraps a JSON-RPC error."""
    status = response.status_code
    detail = _rpc_message(body)
    if "mcp-session-id" in response.request.headers and (
        status == 404 or (status == 400 and b"session" in body.lower())
    ):
        return SessionExpired(f"The server no longer knows this session (HTTP {status}).")
    has_credentials = any(name.lower() == "authorization" for name in spec.headers)
    challenge = response.headers.get("www-authenticate", "").lower()
    # Without a challenge, the specification has a client look for OAuth at the well-known paths.
    if status == 401 and ("bearer" in challenge or not challenge) and not has_credentials:
        return NeedsAuth(NEEDS_AUTH)
    is_reply = response.request.method == "POST" and not is_sse_transport(response.request)
    if detail is not None and is_reply and status not in {*UNAVAILABLE_STATUSES, 403}:
        return None
    message = f"The server answered HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip()
    return HttpError(
        f"{message}: {detail}" if detail else f"{message}.",
        status,
        retry_after=retry_after(response.headers.get("retry-after", "")),
    )


def _rpc_message(body: bytes) -> str | None:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return None
    match document:
        case {"jsonrpc": "2.0", "id": _, "error": {"code": int(), "message": str(message)}}:
            return message
    return None


def retry_after(header: str) -> float | None:
    if header.isdecimal():
        seconds = float(header)
    elif date := parsedate_tz(header):
        try:
            seconds = mktime_tz(date) - time.time()
        except (ValueError, OverflowError):
            return None
    else:
        return None
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
