"""Bounds and mends a server's bytes before the SDK parses them."""

import json
import math
import re
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from mcp.shared.exceptions import MCPError
from pydantic_core import from_json, to_json

from promptshelf.upstream.replies import Json

MAX_REPLY_BYTES = 32 * 2**20
TOO_LARGE = "The server's reply is larger than the limit of 32 MB."
UNREADABLE = "The server's reply is not valid JSON-RPC."

# Marks an error that stands in for a reply which could not be delivered.
STAND_IN_CODE = -32019

_EDGE_BYTES = 64
# Anchored to the outermost object, because a result may hold ids of its own.
_LEADING_ID = re.compile(rb'[^{]*\{[^{]*"id"\s*:\s*(\d+)\s*,')
_TRAILING_ID = re.compile(rb'"id"\s*:\s*(\d+)[^}]*\}\s*$')
_RESULT = re.compile(rb'\s*\{[^{]*"result"\s*:')
_WRAPPED = "promptshelf/wrapped"
_SURROGATE = re.compile(rb"\\ud[89a-f]", re.IGNORECASE)
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def mended(data: bytes) -> bytes:
    """JSON with U+FFFD for invalid UTF-8 and lone surrogates, which would fail a whole reply."""
    if not data.isascii():
        data = data.decode(errors="replace").encode()
    if _SURROGATE.search(data):
        data = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], data)
    return data


def finite(value: Any) -> Any:
    """The value with null for NaN and infinity, which the SDK reads but JSON cannot hold."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def request_id(line: bytes | bytearray) -> int | None:
    """The id of a reply that cannot be parsed. Servers write it either first or last."""
    trailing = _TRAILING_ID.search(line[-_EDGE_BYTES:])
    return _leading_id(line) or (int(trailing[1]) if trailing else None)


def _leading_id(line: bytes | bytearray) -> int | None:
    leading = _LEADING_ID.match(line[:_EDGE_BYTES])
    return int(leading[1]) if leading else None


def stand_in(reply_to: int | None, reason: str) -> bytes:
    error = {"code": STAND_IN_CODE, "message": reason}
    return json.dumps({"jsonrpc": "2.0", "id": reply_to, "error": error}).encode()


def wrapped(message: bytes) -> bytes:
    """A reply as one string inside a reply, for `unwrapped` to parse. Other messages pass.

    The SDK's HTTP transports would take 25 times a large reply's size in memory to parse it.
    """
    is_whole_result = _RESULT.match(message) and message[-_EDGE_BYTES:].rstrip().endswith(b"}")
    if is_whole_result and (reply_to := request_id(message)):
        return to_json({"jsonrpc": "2.0", "id": reply_to, "result": {_WRAPPED: message}})
    return message


def unwrapped(result: Json) -> Json:
    if not isinstance(text := result.get(_WRAPPED), str):
        return result
    try:
        reply = from_json(text)
    except ValueError:
        reply = None
    match reply:
        case {"error": {"code": int(code), "message": str(message), **rest}}:
            raise MCPError(code, message, rest.get("data"))
        case {"result": dict(inner)}:
            return inner
    raise MCPError(STAND_IN_CODE, UNREADABLE)


async def lines(chunks: AsyncIterable[bytes], frame: bytes = b"%s") -> AsyncIterator[bytes]:
    """Mended lines. An oversized one is never held: an error in `frame` takes its place."""
    line = bytearray()
    oversized = False
    limit = MAX_REPLY_BYTES + frame.index(b"%s")
    async for chunk in chunks:
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            line += ending
            if oversized or len(line) > limit:
                yield frame % stand_in(request_id(line), TOO_LARGE)
            else:
                yield mended(bytes(line))
            line.clear()
            oversized = False
        line += rest
        if len(line) > limit:
            oversized = True
            # The line may never end, so refuse now if its start says whose reply it is.
            yield frame % stand_in(_leading_id(line), TOO_LARGE)
        if oversized:
            del line[_EDGE_BYTES:-_EDGE_BYTES]
