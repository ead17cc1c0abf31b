"""Keeps the stream open on which a modern server announces changes to its prompts."""

import time
from collections.abc import Callable

import anyio
from mcp import Client
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import MCPError

from promptshelf.sdk.private_names import PerRequestError
from promptshelf.upstream.diagnosis import explain
from promptshelf.upstream.errors import Refused, Unreachable, UpstreamError

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 60.0


async def keep_listening(
    client: Client,
    settled: anyio.Event,
    on_gap: Callable[[], None],
    on_lost: Callable[[UpstreamError], None],
) -> None:
    """Notifications go to the client's message handler. Those sent during a gap are lost.

    Sets `settled` when the first attempt has succeeded or failed.
    """
    pause = FIRST_PAUSE_SECONDS
    while True:
        started = time.monotonic()
        try:
            if not await _listen(client, settled, on_gap):
                return
        except (SubscriptionLost, MCPError, PerRequestError) as error:
            failure = explain(error)
            if isinstance(failure, Unreachable):
                on_lost(failure)
                return
            if isinstance(failure, Refused) and not settled.is_set():
                return
            pause = max(pause, failure.retry_after or 0)
        finally:
            settled.set()
        if time.monotonic() - started > LONGEST_PAUSE_SECONDS:
            pause = FIRST_PAUSE_SECONDS
        await anyio.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


async def _listen(client: Client, settled: anyio.Event, on_gap: Callable[[], None]) -> bool:
    """Listen until the stream ends. False if the server will not announce changes."""
    async with client.listen(prompts_list_changed=True) as subscription:
        if not subscription.honored.prompts_list_changed:
            return False
        if settled.is_set():
            on_gap()
        settled.set()
        async for _ in subscription:
            pass
    return True
