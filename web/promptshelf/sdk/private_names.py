"""What the SDK does not export, and we cannot do without."""

import httpx2
from mcp.client._message_kind import MESSAGE_KIND_EXTENSION, SSE_TRANSPORT_EXTENSION
from mcp.extensions.skills._frontmatter import parse_frontmatter as skill_front_matter

# Raised from an HTTP client, it fails one request. Any other error ends the whole session.
from mcp.shared._per_request_error import PerRequestError

__all__ = ["PerRequestError", "is_mcp_request", "is_sse_transport", "skill_front_matter"]


def is_mcp_request(request: httpx2.Request) -> bool:
    """Whether this HTTP request carries a JSON-RPC request, not a notification or a reply."""
    return request.extensions.get(MESSAGE_KIND_EXTENSION) == "request"


def is_sse_transport(request: httpx2.Request) -> bool:
    return SSE_TRANSPORT_EXTENSION in request.extensions
