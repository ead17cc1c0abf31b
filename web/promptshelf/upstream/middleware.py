"""Sits between the SDK's session and the wire, where results are still plain JSON.

The SDK fails a whole result for one bad item and drops the fields that it does not know. So it
is given a blank to validate, and the real result travels past it in a context variable.
"""

from contextvars import ContextVar
from dataclasses import replace

import anyio
from mcp.client import MCPMessage, SendNext
from mcp.client.session import ClientSession
from mcp.shared.exceptions import MCPError
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    INTERNAL_ERROR,
    REQUEST_TIMEOUT,
    SERVER_INFO_META_KEY,
    Request,
    Result,
)

from promptshelf.upstream.causes import TURNED_AWAY, RequestFailed
from promptshelf.upstream.descriptors import checked_icons
from promptshelf.upstream.errors import HttpError
from promptshelf.upstream.replies import Json, ServerInfo
from promptshelf.upstream.wire import unwrapped

# The SDK would also declare sampling and roots, because we handle them in order to refuse them.
_CAPABILITIES: Json = {"elicitation": {"form": {}, "url": {}}}
_CACHING: Json = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_BLANKS: dict[str, Json] = {
    "prompts/list": {"prompts": [], **_CACHING},
    "prompts/get": {"messages": [], "resultType": "complete"},
    "completion/complete": {"completion": {"values": []}, "resultType": "complete"},
}
_Request = Request[Json, str]
_raw_result: ContextVar[Json] = ContextVar("raw_result")


async def send_raw(session: ClientSession, method: str, params: Json) -> Json:
    await session.send_request(_Request(method=method, params=params), Result)
    return _raw_result.get()


class Middleware:
    """Also remembers what the server said about itself in the handshake."""

    def __init__(self, probe_seconds: float) -> None:
        self.probe_seconds = probe_seconds
        self._identity: object = None
        self.probe_ignored = False
        self.has_prompts = False
        self.announces_changes = False

    def server_info(self, protocol_version: str, transport: str) -> ServerInfo:
        identity = self._identity if isinstance(self._identity, dict) else {}
        name, version = (
            value if isinstance(value := identity.get(key), str) else ""
            for key in ("name", "version")
        )
        icons = checked_icons(identity.get("icons"))
        return ServerInfo(name, version, protocol_version, transport, icons)

    async def __call__(self, message: MCPMessage, call_next: SendNext) -> Json:
        if CLIENT_CAPABILITIES_META_KEY in message.meta:
            message = message.with_meta({CLIENT_CAPABILITIES_META_KEY: _CAPABILITIES})
        if blank := _BLANKS.get(message.method):
            _raw_result.set(result := unwrapped(await call_next(message)))
            # A modern server can be upgraded without any connection ending.
            self._identity = _identity_in(result) or self._identity
            return blank
        if message.method == "server/discover":
            return await self._discover(message, call_next)
        if message.method == "initialize":
            return await self._initialize(message, call_next)
        return await call_next(message)

    async def _discover(self, message: MCPMessage, call_next: SendNext) -> Json:
        """An `MCPError` from here makes the SDK fall back to `initialize`."""
        try:
            # A second probe is one that the server asked for, so it will be answered.
            with anyio.fail_after(None if self.probe_ignored else self.probe_seconds):
                result = unwrapped(await call_next(message))
        except TimeoutError:
            self.probe_ignored = True
            raise MCPError(REQUEST_TIMEOUT, "The discovery probe was ignored.") from None
        except RequestFailed as failed:
            if isinstance(failed.error, HttpError) and failed.error.status not in TURNED_AWAY:
                raise MCPError(INTERNAL_ERROR, str(failed.error)) from None
            raise
        self._note(result, _identity_in(result))
        return {"supportedVersions": result.get("supportedVersions"), "capabilities": {}} | _CACHING

    async def _initialize(self, message: MCPMessage, call_next: SendNext) -> Json:
        params = {**message.params, "capabilities": _CAPABILITIES}
        result = unwrapped(await call_next(replace(message, params=params)))
        self._note(result, result.get("serverInfo"))
        return {
            "protocolVersion": result.get("protocolVersion"),
            "capabilities": {},
            "serverInfo": {"name": "", "version": ""},
        }

    def _note(self, result: Json, identity: object) -> None:
        self._identity = identity
        capabilities = result.get("capabilities")
        # Without a readable declaration, asking is the only way to know.
        prompts = capabilities.get("prompts") if isinstance(capabilities, dict) else {}
        self.has_prompts = prompts is not None
        self.announces_changes = isinstance(prompts, dict) and bool(prompts.get("listChanged"))


def _identity_in(result: Json) -> object:
    meta = result.get("_meta")
    return meta.get(SERVER_INFO_META_KEY) if isinstance(meta, dict) else None
