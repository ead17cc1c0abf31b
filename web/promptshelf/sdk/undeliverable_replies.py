"""Error replies that we make up in place of a reply that cannot be delivered.

The SDK drops a reply that it cannot parse, and its caller then waits until the timeout. An error
with the same request id fails that call at once.
"""

import json
import re

STAND_IN_CODE = -32019
UNREADABLE = "The server's reply is not valid JSON-RPC."

EDGE_BYTES = 64  # how far from either end of a reply its id is looked for
# Anchored to the outermost object, because a result may hold ids of its own.
_LEADING_ID = re.compile(rb'[^{]*\{[^{]*"id"\s*:\s*(\d+)\s*,')
_TRAILING_ID = re.compile(rb'"id"\s*:\s*(\d+)[^}]*\}\s*$')


def request_id(line: bytes | bytearray) -> int | None:
    """The id of a reply that cannot be parsed. Servers write it either first or last."""
    trailing = _TRAILING_ID.search(line[-EDGE_BYTES:])
    return leading_id(line) or (int(trailing[1]) if trailing else None)


def leading_id(line: bytes | bytearray) -> int | None:
    leading = _LEADING_ID.match(line[:EDGE_BYTES])
    return int(leading[1]) if leading else None


def stand_in(reply_to: int | None, reason: str) -> bytes:
    error = {"code": STAND_IN_CODE, "message": reason}
    return json.dumps({"jsonrpc": "2.0", "id": reply_to, "error": error}).encode()
