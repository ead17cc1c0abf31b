"""Reads the errors that the SDK words itself.

It raises its transports' failures as if the server had sent them, and only the wording tells.
"""

from mcp.shared.exceptions import MCPError
from mcp_types import PARSE_ERROR

from promptshelf.sdk.undeliverable_replies import STAND_IN_CODE


def is_unreadable_reply(error: MCPError) -> bool:
    return error.code == PARSE_ERROR and error.message.startswith("Failed to parse ")


def is_transport_failure(error: MCPError) -> bool:
    return error.code == STAND_IN_CODE or error.message.startswith(("Redirect to", "SSE stream"))


def sentences_for_users(oauth_error: Exception) -> list[str]:
    """Leaves out the sentences that tell a programmer how to configure the SDK."""
    return [each for each in str(oauth_error).split(". ") if "ServerSettings" not in each]
