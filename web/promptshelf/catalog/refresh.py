"""The work of refreshing one server: list, capture, store, index."""

import asyncio
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial

from anyio.to_thread import run_sync
from sqlalchemy import func
from sqlmodel import col, select

from promptshelf.catalog import capture_plan, identity, listing, servers
from promptshelf.catalog.capture import Capture, Capturer
from promptshelf.catalog.icons import IconIds, IconLoader
from promptshelf.catalog.listing import Difference
from promptshelf.catalog.mirror import Mirror
from promptshelf.catalog.recorder import Recorder, Tally
from promptshelf.memory import release_garbage
from promptshelf.sources.spec import CaptureMode, ServerSpec
from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.tables import Prompt, Server, Status
from promptshelf.upstream.connection import Connection
from promptshelf.upstream.errors import UpstreamError
from promptshelf.upstream.replies import Listing, ServerInfo

_CAPTURES_PER_WRITE = 100
_LARGE_IMPORT = 200
_LARGE_LISTING = 2000


@dataclass(frozen=True)
class Replica:
    """What every refresh in this process shares."""

    db: Database
    mirror: Mirror
    id: str
    gateway_version: str  # how this catalog's own gateway introduces itself
    capture: CaptureMode
    # Large imports side by side finish no sooner, and starve pages of the interpreter.
    importing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Refresh:
    def __init__(self, replica: Replica, spec: ServerSpec, connection: Connection) -> None:
        self.server_id = identity.server_id(spec.name)
        self.ttl: float | None = None
        self._replica, self._db = replica, replica.db
        self._spec = spec
        self._connection = connection
        self._mode = servers.capture_mode(spec, replica.capture)
        self._is_folder = spec.transport == "folder"
        self._capturer = Capturer(connection, is_static=self._is_folder)
        self._listing_lock, self._capture_lock = asyncio.Lock(), asyncio.Lock()
        self._icons_of: ServerInfo | None = None
        self._icons = IconIds()

    @property
    def server(self) -> Server:
        return self._replica.mirror.servers[self.server_id]

    @property
    def is_busy(self) -> bool:
        return self._listing_lock.locked() or self._capture_lock.locked()

    async def relist(self, *, requested: bool = False) -> Tally:
        async with self._listing_lock:
            if requested:
                self._capturer.forget_crashes()
                self._icons_of = None
                if self._spec.transport == "stdio":
                    await self._connection.close()  # so that upgraded code is seen
            listed = await self._connection.list_prompts()
            if listed.server.version == self._replica.gateway_version:
                raise UpstreamError("This is the catalog's own gateway, which cannot be a source.")
            self.ttl = listed.ttl
            compare = partial(listing.difference, self._db, self.server_id, retry_icons=requested)
            difference = await run_sync(compare, listed)
            await self._attach_captures(difference)
            await self._attach_icons(difference, listed.server)
            is_large = len(difference.new) + len(difference.altered) > _LARGE_IMPORT
            async with self._replica.importing if is_large else nullcontext():
                with self._replica.mirror.holding(self.server_id):
                    tally = await run_sync(self._store, listed, difference)
                    # The index's own objects would pin the listing's memory if they mingled.
                    del listed, difference
                    await run_sync(self._replica.mirror.catch_up, self.server_id)
            if self.server.prompt_count > _LARGE_LISTING:
                await run_sync(release_garbage)
            return tally

    async def capture(self, *, again: bool) -> Tally:
        """Captures the prompts that were never tried or, with `again`, all that are captured."""
        again = again and not self._is_folder  # a file's digest already says when it changed
        async with self._capture_lock:
            due = partial(capture_plan.due, self._db, self.server_id, self._mode, again=again)
            changed: list[Capture] = []
            all_ids = await run_sync(due)
            if all_ids and not self._connection.is_open:
                await self._connection.list_prompts()  # wakes a stopped child
            for ids in listing.batches(all_ids, _CAPTURES_PER_WRITE):
                subjects = await run_sync(capture_plan.subjects, self._db, ids)
                news = [each for each in await self._capturer.capture(subjects) if each.is_news]
                changed += [each for each in news if each.is_change]
                await run_sync(self._store_captures, [each for each in news if not each.is_change])
            if not changed:
                return Tally()
            # The descriptor may have changed with the text, and the two make one version.
            return await self.relist() + await run_sync(self._store_captures, changed)

    async def _attach_captures(self, difference: Difference) -> None:
        """Other servers' new prompts are captured later, so that they are listed at once."""
        subjects = listing.first_subjects(difference.new) if self._is_folder else []
        if difference.altered:
            subjects += await run_sync(
                listing.altered_subjects, self._db, difference.altered, self._mode
            )
        captures = {each.subject.id: each for each in await self._capturer.capture(subjects)}
        for arrival in (*difference.new, *difference.altered):
            arrival.capture = captures.get(arrival.id)

    async def _attach_icons(self, difference: Difference, server: ServerInfo) -> None:
        loader = IconLoader(self.server_id, self._spec.url)
        if server != self._icons_of:
            self._icons = await loader.choose(server.icons)
        for arrival in (*difference.new, *difference.altered):
            if icons := arrival.descriptor.get("icons"):
                arrival.icons = await loader.choose(icons)
        await run_sync(loader.save, self._db)
        self._icons_of = server

    def _store(self, listed: Listing, difference: Difference) -> Tally:
        tally = self._recorder(listed.server.version, self._replica.id).store_listing(difference)
        present = Prompt.server_id == self.server_id, ~col(Prompt.removed)
        servers.record(
            self._db,
            self.server_id,
            self._replica.id,
            status=Status.OK,
            error=None,
            failing_since=None,
            warnings=listed.warnings,
            rejections=listed.rejections,
            transport=listed.server.transport,
            protocol_version=listed.server.protocol_version,
            version=listed.server.version,
            prompt_count=select(func.count()).where(*present).scalar_subquery(),
            refreshed_at=now(),
            **asdict(self._icons),
        )
        return tally

    def _store_captures(self, captures: list[Capture]) -> Tally:
        # No lease is needed: a capture is dropped if the prompt has moved on since it began.
        tally = self._recorder(self.server.version, holder=None).store_captures(captures)
        if captures:
            self._replica.mirror.catch_up(self.server_id)
        return tally

    def _recorder(self, server_version: str, holder: str | None) -> Recorder:
        return Recorder(self._db, self.server_id, self._spec.name, server_version, holder)
