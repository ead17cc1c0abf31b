"""Limits how many servers are listed at once, so that a start with hundreds stays responsive."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

SLOTS = 4
HOLD_SECONDS = 3


class ListingSlots:
    def __init__(self, importing: asyncio.Lock) -> None:
        self._importing = importing
        self._slots = asyncio.Semaphore(SLOTS)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        """A slow listing goes on, but frees its slot, so that hung servers block no others."""
        await self._slots.acquire()
        expiry = asyncio.create_task(self._expire())
        expiry.add_done_callback(lambda _: self._slots.release())
        try:
            yield
        finally:
            expiry.cancel()

    async def _expire(self) -> None:
        await asyncio.sleep(HOLD_SECONDS)
        # During a large import the delay is ours, and more listings would only wait in memory.
        async with self._importing:
            pass
