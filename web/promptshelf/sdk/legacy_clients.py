"""What the SDK's server lacks for clients from before 2026-07-28."""

import re
from typing import Any

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions

_ANSWER_EVENT = re.compile(
    rb'event: message\r\ndata: (\{"jsonrpc":"2.0","id":[^,]+,"(?:result|error)":.*)\r\n\r\n'
)


class AnnouncingServer(Server[Any]):
    """Declares `prompts.listChanged`, for which the SDK's HTTP transport has no option."""

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(prompts_changed=True))


def session_owner(person: str, path: str) -> AuthenticatedUser:
    """As a request's `user`, this makes the SDK hide a session from other people and paths."""
    return AuthenticatedUser(AccessToken(token="", client_id=person, subject=path, scopes=[]))


def answer_in(event: bytes) -> bytes | None:
    """The JSON-RPC reply in a server-sent event, if that is what the SDK has put there.

    The SDK answers legacy clients always as a stream, or never. Elicitation needs the stream, but
    clients cap an event (at 1 MiB in Python), so a lone answer is better sent as plain JSON.
    """
    answer = _ANSWER_EVENT.fullmatch(event)
    return answer[1] if answer else None
