"""The work of refreshing one server: list, capture, store, index."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice

from anyio.to_thread import run_sync
from sqlalchemy import func
from sqlmodel import col, select

from promptshelf.catalog import capture_plan, identity, listing, servers
from promptshelf.catalog.capture import Capture, Capturer
from promptshelf.catalog.icons import NO_ICONS, IconLoader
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
_ICON_WARNINGS = 20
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
        self._icons = NO_ICONS
        self._icon_problems: dict[str, str] = {}
        self._owed: set[str] = set()  # the prompts that are still to be captured

    @property
    def server(self) -> Server:
        return self._replica.mirror.servers[self.server_id]

    @property
    def is_busy(self) -> bool:
        return self._listing_lock.locked() or self._capture_lock.locked()

    async def relist(self, *, requested: bool = False) -> Tally:
        async with self._listing_lock:
            if requested:
                self._capturer.forgive()
                self._icons_of = None
                if self._spec.transport == "stdio":
                    await self._connection.close()  # so that upgraded code is seen
            listed = await self._connection.list_prompts()
            if listed.server.version == self._replica.gateway_version:
                raise UpstreamError("This is the catalog's own gateway, which cannot be a source.")
            self.ttl = listed.ttl
            retry = self._icons_of is None  # at the start, and on request
            compare = partial(listing.difference, self._db, self.server_id, retry_icons=retry)
            difference = await run_sync(compare, listed)
            await self._attach_icons(difference, listed.server)
            await self._attach_captures(difference)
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

    async def plan_recapture(self) -> None:
        """Makes the next `capture` cover the prompts that already have a text."""
        await run_sync(partial(servers.record, self._db, self.server_id, None, recaptured_at=now()))
        self._owed.update(
            await run_sync(capture_plan.planned, self._db, self.server_id, self._mode)
        )

    async def capture(self, relist: Callable[[], Awaitable[Tally]] | None) -> Tally:
        """Without `relist`, as on a replica that has no lease, it stores only first captures."""
        async with self._capture_lock:
            self._owed.update(
                await run_sync(capture_plan.untried, self._db, self.server_id, self._mode)
            )
            if self._owed and not self._connection.is_open:
                await self._connection.list_prompts()  # wakes a stopped child
            changed: list[Capture] = []
            for ids in listing.batches(sorted(self._owed), _CAPTURES_PER_WRITE):
                news = [each for each in await self._capture_batch(ids) if each.is_news]
                changed += [each for each in news if each.is_change]
                await run_sync(self._store_captures, [each for each in news if not each.is_change])
            if not (changed and relist):
                return Tally()
            # The descriptor may have changed with the text, and the two make one version.
            return await relist() + await run_sync(self._store_captures, changed)

    async def _capture_batch(self, ids: Sequence[str]) -> list[Capture]:
        self._owed.difference_update(ids)  # first, so that a change meanwhile owes them again
        subjects = await run_sync(capture_plan.subjects, self._db, ids, self._mode)
        captures, postponed = await self._capturer.capture(subjects)
        self._owed.update(postponed)
        return captures

    async def _attach_captures(self, difference: Difference) -> None:
        """Other servers' new prompts are captured later, so that they are listed at once."""
        subjects = listing.first_subjects(difference.new) if self._is_folder else []
        if difference.altered:
            subjects += await run_sync(
                listing.altered_subjects, self._db, difference.altered, self._mode
            )
        done, postponed = await self._capturer.capture(subjects)
        self._owed.update(postponed)
        captures = {each.subject.id: each for each in done}
        for arrival in (*difference.new, *difference.altered):
            arrival.capture = captures.get(arrival.id)

    async def _attach_icons(self, difference: Difference, server: ServerInfo) -> None:
        loader = IconLoader(self.server_id, self._spec, self._icon_problems)
        if server != self._icons_of:
            self._icons = await loader.choose(self.server_id, self._spec.name, server.icons)
        for arrival in (*difference.new, *difference.altered, *difference.iconless):
            name, icons = arrival.descriptor["name"], arrival.descriptor.get("icons", [])
            arrival.icons = await loader.choose(arrival.id, name, icons)
        difference.altered.extend(each for each in difference.iconless if each.icons.icon_id)
        for id in difference.gone:
            self._icon_problems.pop(id, None)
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
            warnings=[*listed.warnings, *islice(self._icon_problems.values(), _ICON_WARNINGS)],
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
