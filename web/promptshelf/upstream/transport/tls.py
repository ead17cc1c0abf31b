"""The certificates that outgoing requests trust."""

import functools
import ssl

import httpx2


@functools.cache
def ssl_context() -> ssl.SSLContext:
    """Shared, because loading the trusted certificates takes time and memory."""
    return httpx2.create_ssl_context()
