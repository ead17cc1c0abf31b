"""Keeps one Refresher running for each server that is configured or was added."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from anyio.to_thread import run_sync

from promptshelf.catalog import identity, servers
from promptshelf.catalog.added_servers import AddedServers
from promptshelf.catalog.oauth_records import OAuthRecords
from promptshelf.catalog.recorder import Tally
from promptshelf.catalog.refresh import Replica
from promptshelf.catalog.refresher import Refresher
from promptshelf.catalog.schedule import Pace
from promptshelf.errors import Conflict, Unavailable
from promptshelf.sources.declared import Sources
from promptshelf.sources.spec import ServerSpec
from promptshelf.store.database import Database
from promptshelf.store.tables import Server, Status
from promptshelf.store.vault import Vault
from promptshelf.upstream.errors import TimedOut, UpstreamError
from promptshelf.upstream.oauth.authorization import Authorization


class Roster:
    def __init__(self, replica: Replica, pace: Pace, sources: Sources, vault: Vault) -> None:
        self.added = AddedServers(replica.db, vault)
        self._replica, self._db = replica, replica.db
        self._pace = pace
        self._sources = sources
        self._vault = vault
        self._specs: list[ServerSpec] | None = None  # as last applied in full
        self._has_started = False
        self._authorizations: dict[str, Authorization | None] = {}
        self._refreshers: dict[str, Refresher] = {}
        self._lock = asyncio.Lock()

    def refresher(self, server: Server) -> Refresher:
        if refresher := self._refreshers.get(server.id):
            return refresher
        state = "switched off" if server.status == Status.DISABLED else "not running yet"
        raise UpstreamError(server.error or f"The server {server.name} is {state}.")

    def runs(self, server_id: str) -> bool:
        return server_id in self._refreshers

    def authorization(self, server: Server) -> Authorization | None:
        """None unless the server could use OAuth."""
        return self._authorizations.get(server.id)

    def oauth_records(self, server_id: str) -> OAuthRecords:
        return OAuthRecords(self._db, self._vault, server_id)

    async def refresh(self, server: Server) -> Tally:
        async with self._lock:  # a server shows a moment before its Refresher is there
            refresher = self.refresher(server)
        try:
            return await refresher.refresh_now()
        except TimedOut as error:  # a refresh fails in one way, whatever the cause
            raise UpstreamError(str(error)) from error

    async def capture(self, server: Server, plan: Callable[[Database], None]) -> None:
        """Changes what is to be captured, and starts on it in the background."""
        if server.capture_mode == "off":
            raise Conflict("Text capture is switched off for this server.")
        await run_sync(plan, self._db)
        await run_sync(self._replica.mirror.catch_up, server.id)
        self.refresher(server).capture_soon()

    async def start(self) -> None:
        if self._db.is_sqlite:
            # SQLite means one machine, so any lease is from a process that has ended.
            await run_sync(servers.release_leases, self._db, None)
        await self.reconcile()
        self._has_started = True

    async def stop(self) -> None:
        await asyncio.gather(*(refresher.stop() for refresher in self._refreshers.values()))
        with suppress(Unavailable):  # the leases then run out by themselves
            await run_sync(servers.release_leases, self._db, self._replica.id)

    async def reconcile(self) -> None:
        """Applies any change to the configuration."""
        async with self._lock:
            specs = await run_sync(self._read_specs)
            if specs == self._specs:
                return
            self._specs = None
            runnable = {identity.server_id(s.name): s for s in specs if s.enabled and not s.problem}
            outdated = [
                id for id, each in self._refreshers.items() if each.spec != runnable.get(id)
            ]
            await asyncio.gather(*(self._dismiss(id) for id in outdated))
            new = {id: spec for id, spec in runnable.items() if id not in self._refreshers}
            leased = await run_sync(self._register, specs, set(new))
            for id, spec in new.items():
                auth = self._authorizations[id] = Authorization.of(spec, self.oauth_records(id))
                self._refreshers[id] = Refresher(self._replica, self._pace, spec, auth)
                self._refreshers[id].set_lease(id in leased)
            self._specs = specs

    async def renew_leases(self) -> None:
        refreshers = dict(self._refreshers)
        leased = await run_sync(servers.renew_leases, self._db, refreshers, self._replica.id)
        for id, refresher in refreshers.items():
            refresher.set_lease(id in leased)

    async def tidy(self) -> None:
        await asyncio.gather(*(refresher.tidy() for refresher in self._refreshers.values()))

    async def _dismiss(self, server_id: str) -> None:
        del self._authorizations[server_id]
        await self._refreshers.pop(server_id).stop()

    def _read_specs(self) -> list[ServerSpec]:
        self._sources.reload()
        declared = self._sources.specs
        taken = {spec.name for spec in declared}
        return declared + [spec for spec in self.added.specs() if spec.name not in taken]

    def _register(self, specs: list[ServerSpec], new_ids: set[str]) -> set[str]:
        servers.register(self._db, specs, self._replica.capture)
        leased = servers.renew_leases(self._db, new_ids, self._replica.id)
        servers.mark_connecting(self._db, leased)
        mirror = self._replica.mirror
        mirror.introduce()
        if self._has_started:  # at start-up, indexing is left to the background
            for server_id in mirror.outdated():
                mirror.catch_up(server_id)
        return leased
