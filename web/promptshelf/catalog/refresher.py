"""When one server is refreshed: at start, on a change, on a timer, after a failure, on request."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

import httpx2
from anyio.to_thread import run_sync

from promptshelf.catalog import servers
from promptshelf.catalog.recorder import Tally
from promptshelf.catalog.refresh import Refresh, Replica
from promptshelf.errors import Refusal
from promptshelf.sources.spec import ServerSpec
from promptshelf.store.columns import now
from promptshelf.store.tables import Status
from promptshelf.upstream.connection import Connection
from promptshelf.upstream.errors import NeedsAuth, UpstreamError

log = logging.getLogger(__name__)

HOUR = 3600
MAX_BACKOFF = 30
MIN_TTL = 30
IDLE_WITHOUT_PROMPTS = 20


@dataclass(frozen=True)
class Pace:
    """Seconds between refreshes, per request, and before an unused child is stopped."""

    refresh: float
    timeout: float
    idle: float
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(4))

    @asynccontextmanager
    async def turn(self, importing: asyncio.Lock) -> AsyncIterator[None]:
        """One of a few turns, given up after a moment so that hung servers hold nobody up."""

        async def wait() -> None:
            await asyncio.sleep(3)
            async with importing:  # while the delay is our own, more listings would only pile up
                pass

        await self.turns.acquire()
        patience = asyncio.create_task(wait())
        patience.add_done_callback(lambda _: self.turns.release())
        try:
            yield
        finally:
            patience.cancel()


class Refresher:
    def __init__(
        self, replica: Replica, pace: Pace, spec: ServerSpec, auth: httpx2.Auth | None
    ) -> None:
        self.spec = spec
        self.connection = Connection(
            spec, timeout=spec.timeout or pace.timeout, on_change=self._on_change, auth=auth
        )
        self.has_lease = False
        self._replica, self._pace = replica, pace
        self._refresh = Refresh(replica, spec, self.connection)
        self._server_id = self._refresh.server_id
        self._restarts = self._refresh.server.restarts
        self._failures = 0
        self._not_before = self._calm = 0.0
        self._is_resting = False
        self._announced = False  # the server said that something changed
        self._again = False  # the next capture covers prompts that already have a text
        self._wake, self._capture_wake = asyncio.Event(), asyncio.Event()
        self._tasks = [asyncio.create_task(self._keep_listing())]
        self._tasks.append(asyncio.create_task(self._keep_capturing()))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        await self.connection.close()

    def set_lease(self, has_lease: bool) -> None:
        if has_lease and not self.has_lease:
            self._wake.set()
        self.has_lease = has_lease

    def capture_soon(self) -> None:
        self._capture_wake.set()

    async def refresh_now(self) -> Tally:
        replica = self._replica
        self._restarts = await run_sync(
            servers.take_lease_and_restart, replica.db, self._server_id, replica.id
        )
        self.has_lease = True
        tally = await self._relist(requested=True)
        return tally + await self._capture(again=True)

    async def tidy(self) -> None:
        """Stops a child that is unused, or that another replica was asked to restart."""
        server = self._refresh.server
        is_outdated = server.restarts > self._restarts
        self._restarts = max(server.restarts, self._restarts)
        if self.spec.transport != "stdio" or not self.connection.is_open:
            return
        patience = self._pace.idle
        if not server.prompt_count:
            patience = min(patience, IDLE_WITHOUT_PROMPTS)
        is_unused = self.connection.idle_seconds > patience and not self._refresh.is_busy
        if is_unused or (is_outdated and not self._refresh.is_busy):
            self._is_resting = is_unused
            await self.connection.close()

    def _on_change(self) -> None:
        self._announced = True
        self._wake.set()

    async def _keep_listing(self) -> None:
        while True:
            await self._wait_until_due()
            announced, self._announced = self._announced, False
            try:
                await self._refresh_as_scheduled(announced)
            except Exception as error:
                self._announced |= announced
                self._report(error)

    async def _wait_until_due(self) -> None:
        since = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._interval() * random.uniform(1, 1.2)):
                await self._wake.wait()
        # Announcements that keep coming are answered ever more slowly, down to once a second.
        is_storm = self._announced and time.monotonic() - since < 0.3
        self._calm = min(2 * self._calm + 0.05, 1) if is_storm else 0
        while (left := max(self._not_before, since + self._calm) - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 1))  # a requested refresh may end the wait
        self._wake.clear()

    def _interval(self) -> float:
        if self._failures:
            return min(2.0 ** min(self._failures - 1, 10), MAX_BACKOFF, self._pace.refresh)
        if ttl := self._refresh.ttl:
            return max(min(ttl, HOUR), min(self._pace.refresh, MIN_TTL))
        return self._pace.refresh

    async def _refresh_as_scheduled(self, announced: bool) -> None:
        if not self.has_lease:
            if self.spec.transport == "folder":
                await self.connection.list_prompts()  # which rereads its files for previews
        elif self._is_worth_waking():
            before = self._refresh.server
            async with nullcontext() if announced else self._pace.turn(self._replica.importing):
                await self._relist()
            upgraded = self._refresh.server.version != before.version
            self._again |= announced or upgraded or _is_an_hour_old(before.recaptured_at)
            self.capture_soon()

    def _is_worth_waking(self) -> bool:
        is_asleep = self._is_resting and not self.connection.is_open and not self._failures
        return not is_asleep or _is_an_hour_old(self._refresh.server.refreshed_at)

    async def _relist(self, *, requested: bool = False) -> Tally:
        self._is_resting = False
        try:
            tally = await self._refresh.relist(requested=requested)
        except servers.LeaseLost:
            self.has_lease = False
            raise
        except Exception as error:
            self._failures += 1
            asked_for = (error.retry_after or 0) if isinstance(error, UpstreamError) else 0
            self._not_before = time.monotonic() + min(max(asked_for, 1), HOUR)
            if requested and self._failures == 1:
                self._report(error)
                self._wake.set()  # from the timer's long wait to the short ones of backoff
            await run_sync(self._record_failure, error)
            raise
        self._failures, self._not_before = 0, 0
        return tally

    def _record_failure(self, error: Exception) -> None:
        status = Status.NEEDS_AUTH if isinstance(error, NeedsAuth) else Status.ERROR
        is_explained = isinstance(error, UpstreamError | Refusal)
        cause = str(error) if is_explained else "Promptshelf failed to refresh it; see the log."
        servers.record_failure(self._replica.db, self._server_id, self._replica.id, status, cause)
        self._replica.mirror.catch_up(self._server_id)

    async def _keep_capturing(self) -> None:
        while True:
            await self._capture_wake.wait()
            self._capture_wake.clear()
            again, self._again = self._again, False
            try:
                await self._capture(again=again)
            except Exception as error:
                self._again |= again
                self._report(error)

    async def _capture(self, *, again: bool) -> Tally:
        tally = await self._refresh.capture(again=again)
        if again:
            record = partial(servers.record, self._replica.db, self._server_id, None)
            await run_sync(partial(record, recaptured_at=now()))
        return tally

    def _report(self, error: Exception) -> None:
        if not isinstance(error, UpstreamError | Refusal):
            log.error("Refreshing %r failed", self.spec.name, exc_info=error)
        elif self._failures <= 1:
            log.warning("%r: %s", self.spec.name, error)


def _is_an_hour_old(moment: datetime | None) -> bool:
    return moment is None or now() - moment >= timedelta(seconds=HOUR)
