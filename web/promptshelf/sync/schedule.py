"""When a server's next refresh is due."""

import asyncio
import random
from contextlib import suppress
from dataclasses import dataclass

import anyio

HOUR = 3600
MAX_BACKOFF = 30
MIN_TTL = 30


@dataclass(frozen=True)
class Timing:
    """Seconds between refreshes, per request, and before an unused child is stopped."""

    refresh: float
    timeout: float
    idle: float


class Schedule:
    def __init__(self, interval: float) -> None:
        self.failures = 0
        self._interval = interval
        self._ttl: float | None = None
        self._woken = asyncio.Event()
        self._not_before = 0.0
        self._debounce = 0.0
        self._losses: list[float] = []  # when the connection was lost, since it last held

    def wake(self) -> None:
        self._woken.set()

    def succeeded(self, ttl: float | None) -> None:
        self.failures, self._ttl, self._not_before = 0, ttl, 0

    def failed(self, retry_after: float | None) -> None:
        self.failures += 1
        self._not_before = anyio.current_time() + min(max(retry_after or 0, 1), HOUR)

    def lost_connection(self) -> None:
        """A server that answers and then dies, over and over, is backed off from too."""
        now = anyio.current_time()
        held = not self._losses or now - self._losses[-1] > 2 * MAX_BACKOFF
        self._losses = [now] if held else [*self._losses[-10:], now]
        if len(self._losses) > 2:
            self._not_before = max(self._not_before, now + _backoff(len(self._losses) - 2))

    async def wait(self) -> None:
        since = anyio.current_time()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._timer() * random.uniform(1, 1.2)):
                await self._woken.wait()
        # Announcements that keep coming are answered ever more slowly, down to once a second.
        is_storm = self._woken.is_set() and anyio.current_time() - since < 0.3
        self._debounce = min(2 * self._debounce + 0.025, 1) if is_storm else 0
        while (left := max(self._not_before, since + self._debounce) - anyio.current_time()) > 0:
            await asyncio.sleep(min(left, 1))  # a requested refresh may end the wait
        self._woken.clear()

    def _timer(self) -> float:
        if self.failures:
            return min(_backoff(self.failures), self._interval)
        if self._ttl:
            return max(min(self._ttl, HOUR), min(self._interval, MIN_TTL))
        return self._interval


def _backoff(attempts: int) -> float:
    return min(2.0 ** min(attempts - 1, 10), MAX_BACKOFF)
