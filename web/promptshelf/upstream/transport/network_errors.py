"""Says why a request got no answer, and when to try again."""

import os
import socket
import ssl
import time
from collections.abc import Iterator
from email.utils import mktime_tz, parsedate_tz

import httpx2

from promptshelf.upstream.errors import Disconnected, TimedOut, Unreachable, UpstreamError

# Statuses that are about the server or our credentials, and say nothing of the request itself.
UNAVAILABLE_STATUSES = frozenset({401, 429, 502, 503, 504})
MAX_RETRY_AFTER_SECONDS = 86_400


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
