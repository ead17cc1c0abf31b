"""Legacy calls that may ask a question go one at a time, within reason, so the asker is plain."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

TURN_SECONDS = 1.0


class Turns:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._asks: dict[str, bool] = {}  # by prompt name, where it is known
        self._turn = asyncio.Lock()

    def asks(self, name: str) -> bool:
        return self._asks.get(name, False)

    def may_ask(self, name: str) -> bool:
        return self._asks.get(name, True)

    def note_question(self, name: str) -> None:
        self._asks[name] = True

    def note_silence(self, name: str) -> None:
        self._asks.setdefault(name, False)

    def note_doubt(self, name: str) -> None:
        if not self.may_ask(name):
            del self._asks[name]

    @asynccontextmanager
    async def taking(self, name: str) -> AsyncIterator[None]:
        has_turn = self.may_ask(name) and await self._wait(TURN_SECONDS)
        if not has_turn and self.asks(name):
            has_turn = await self._wait(self._timeout / 2)
        try:
            yield
        finally:
            if has_turn:
                self._turn.release()

    async def _wait(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._turn.acquire()
        return False
