"""Keeps one server refreshed: runs its listings and captures when due, and records failures."""

import asyncio
import logging
from contextlib import nullcontext
from datetime import datetime, timedelta

import httpx2
from anyio.to_thread import run_sync

from promptshelf.catalog import servers
from promptshelf.catalog.recorder import Tally
from promptshelf.catalog.refresh import Refresh, Replica
from promptshelf.catalog.schedule import Pace, Schedule
from promptshelf.errors import Refusal
from promptshelf.sources.spec import ServerSpec
from promptshelf.store.columns import now
from promptshelf.store.tables import Status
from promptshelf.upstream.connection import Connection
from promptshelf.upstream.errors import NeedsAuth, UpstreamError

log = logging.getLogger(__name__)

IDLE_WITHOUT_PROMPTS = 20


class Refresher:
    def __init__(
        self, replica: Replica, pace: Pace, spec: ServerSpec, auth: httpx2.Auth | None
    ) -> None:
        self.spec = spec
        self.connection = Connection(
            spec, timeout=spec.timeout or pace.timeout, on_change=self._on_change, auth=auth
        )
        self._replica, self._pace = replica, pace
        self._refresh = Refresh(replica, spec, self.connection)
        self._schedule = Schedule(pace.refresh)
        self._has_lease = False
        self._restarts = self._refresh.server.restarts
        self._is_resting = False  # its child was stopped for being unused
        self._announced = False  # the server said that something changed
        self._capture_wanted = asyncio.Event()
        loops = self._keep_listing(), self._keep_capturing()
        self._tasks = [asyncio.create_task(loop) for loop in loops]

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        await self.connection.end()

    def set_lease(self, has_lease: bool) -> None:
        if has_lease and not self._has_lease:
            self._schedule.wake()
        self._has_lease = has_lease

    def capture_soon(self) -> None:
        self._capture_wanted.set()

    async def refresh_now(self) -> Tally:
        self._restarts = await run_sync(
            servers.take_lease_and_restart,
            self._replica.db,
            self._refresh.server_id,
            self._replica.id,
        )
        self._has_lease = True
        tally = await self._relist(requested=True)
        await self._refresh.plan_recapture()
        return tally + await self._capture()

    async def tidy(self) -> None:
        """Stops a child that is unused, or that another replica was asked to restart."""
        if self.spec.transport != "stdio" or self._refresh.is_busy:
            return
        server, patience = self._refresh.server, self._pace.idle
        if not server.prompt_count:
            patience = min(patience, IDLE_WITHOUT_PROMPTS)
        is_unused = self.connection.is_open and self.connection.idle_seconds > patience
        if is_unused or server.restarts > self._restarts:
            self._is_resting, self._restarts = is_unused, max(server.restarts, self._restarts)
            await self.connection.close()

    def _on_change(self) -> None:
        self._announced = True
        if not self.connection.is_open:
            self._schedule.lost_connection()
        self._schedule.wake()

    async def _keep_listing(self) -> None:
        while True:
            await self._schedule.wait()
            announced, self._announced = self._announced, False
            try:
                await self._refresh_as_scheduled(announced)
            except Exception as error:
                self._announced |= announced
                self._report(error)

    async def _refresh_as_scheduled(self, announced: bool) -> None:
        is_folder = self.spec.transport == "folder"
        if not self._has_lease:
            if is_folder:
                await self.connection.list_prompts()  # which rereads its files for previews
        elif self._is_worth_waking():
            before = self._refresh.server
            async with nullcontext() if announced else self._pace.turn(self._replica.importing):
                await self._relist()
            is_suspect = announced or self._refresh.server.version != before.version
            # A file's digest, which is in the listing, already says when its text changed.
            if not is_folder and (is_suspect or _is_an_hour_old(before.recaptured_at)):
                await self._refresh.plan_recapture()
            self.capture_soon()

    def _is_worth_waking(self) -> bool:
        is_asleep = self._is_resting and not self.connection.is_open and not self._schedule.failures
        return not is_asleep or _is_an_hour_old(self._refresh.server.refreshed_at)

    async def _relist(self, *, requested: bool = False) -> Tally:
        self._is_resting = False
        try:
            tally = await self._refresh.relist(requested=requested)
        except servers.LeaseLost:
            self._has_lease = False
            raise
        except Exception as error:
            self._schedule.failed(error.retry_after if isinstance(error, UpstreamError) else None)
            if requested and self._schedule.failures == 1:
                self._report(error)
                self._schedule.wake()  # from the timer's long wait to the short ones of backoff
            await run_sync(self._record_failure, error)
            raise
        self._schedule.succeeded(self._refresh.ttl)
        return tally

    async def _keep_capturing(self) -> None:
        while await self._capture_wanted.wait():
            self._capture_wanted.clear()
            try:
                await self._capture()
            except Exception as error:
                self._report(error)

    async def _capture(self) -> Tally:
        return await self._refresh.capture(relist=self._relist if self._has_lease else None)

    def _record_failure(self, error: Exception) -> None:
        status = Status.NEEDS_AUTH if isinstance(error, NeedsAuth) else Status.ERROR
        is_explained = isinstance(error, UpstreamError | Refusal)
        cause = str(error) if is_explained else "Promptshelf failed to refresh it; see the log."
        replica, server_id = self._replica, self._refresh.server_id
        servers.record_failure(replica.db, server_id, replica.id, status, cause)
        replica.mirror.catch_up(server_id)

    def _report(self, error: Exception) -> None:
        if not isinstance(error, UpstreamError | Refusal):
            log.error("Refreshing %r failed", self.spec.name, exc_info=error)
        elif self._schedule.failures <= 1:
            log.warning("%r: %s", self.spec.name, error)


def _is_an_hour_old(moment: datetime | None) -> bool:
    return moment is None or now() - moment >= timedelta(hours=1)
