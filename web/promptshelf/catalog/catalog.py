"""The running catalog: its parts, and the background work that keeps them current."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from anyio.to_thread import run_sync

from promptshelf import __version__
from promptshelf.catalog.mirror import Mirror
from promptshelf.catalog.refresh import Replica
from promptshelf.catalog.roster import Roster
from promptshelf.catalog.schedule import Pace
from promptshelf.catalog.usage_counter import UsageCounter
from promptshelf.errors import Refusal
from promptshelf.sources.declared import Sources
from promptshelf.sources.spec import CaptureMode
from promptshelf.store.database import Database
from promptshelf.store.vault import Vault

log = logging.getLogger(__name__)

Job = Callable[[], Awaitable[None]]


class Catalog:
    def __init__(
        self, db: Database, sources: Sources, pace: Pace, capture: CaptureMode, vault: Vault
    ) -> None:
        self.db = db
        self.vault = vault
        self.sources = sources
        self.mirror = Mirror(db)
        self.usage = UsageCounter(db)
        # The same on every replica, and on no other catalog.
        self.gateway_version = f"{__version__}+{db.shared_value('catalog')[:12]}"
        replica = Replica(db, self.mirror, secrets.token_hex(8), self.gateway_version, capture)
        self.roster = Roster(replica, pace, sources, vault)
        self._troubles: dict[Job, str] = {}

    @property
    def troubles(self) -> set[str]:
        """Why background work is failing, such as a full disk."""
        return set(self._troubles.values())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.roster.start()
        periods: dict[Job, float] = {
            self._follow_database: 0.4,
            self._flush_usage: 0.5,
            self._reload_usage: 30,
            self.roster.reconcile: 0.5,
            self.roster.renew_leases: 3,
            self.roster.tidy: 1,
        }
        tasks = [asyncio.create_task(self._repeat(job, every)) for job, every in periods.items()]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self._try(self._flush_usage)
            await self.roster.stop()

    async def _follow_database(self) -> None:
        outdated = await run_sync(self.mirror.outdated)
        if not all(map(self.roster.runs, outdated)):
            await self.roster.reconcile()  # so that a server added elsewhere works once it shows
        for server_id in outdated:
            await run_sync(self.mirror.catch_up, server_id)

    async def _flush_usage(self) -> None:
        if await run_sync(self.usage.flush):
            self.mirror.index.set_uses(self.usage.recent_uses)

    async def _reload_usage(self) -> None:
        await run_sync(self.usage.reload)
        self.mirror.index.set_uses(self.usage.recent_uses)

    async def _repeat(self, job: Job, seconds: float) -> None:
        while True:
            await self._try(job)
            await asyncio.sleep(seconds)

    async def _try(self, job: Job) -> None:
        try:
            await job()
        except Exception as error:
            is_explained = isinstance(error, Refusal)
            trouble = str(error) if is_explained else "Background work failed; see the log."
            if trouble not in self.troubles:
                log.error("%s", trouble, exc_info=not is_explained)
            self._troubles[job] = trouble
        else:
            self._troubles.pop(job, None)
