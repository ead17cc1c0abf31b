"""Finds a transport and an era in which a server answers, and keeps one link to it open."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from promptshelf.sources.spec import ServerSpec
from promptshelf.upstream.causes import TURNED_AWAY
from promptshelf.upstream.errors import Disconnected, HttpError, NeedsAuth, Refused, UpstreamError
from promptshelf.upstream.link import CLOSED, Link, Route

RETRY_WAIT_SECONDS = 1.0


class Dialer:
    def __init__(
        self, spec: ServerSpec, new_link: Callable[[Route], Link], on_recovery: Callable[[], None]
    ) -> None:
        self.links: set[Link] = set()  # the open one, and any that are still ending
        self._spec = spec
        self._new_link = new_link
        self._on_recovery = on_recovery
        self._current: Link | None = None
        self._attempt: asyncio.Task[Link | UpstreamError] | None = None
        self._failure: UpstreamError | None = None
        self._detour: Route | None = None  # what worked when the first choice did not
        self._has_ended = False

    @property
    def is_open(self) -> bool:
        return self._current is not None and self._current.is_open

    async def link(self, *, patient: bool) -> Link:
        """Unless `patient`, a server that was down the last time gets only a moment."""
        if self._has_ended:
            raise Disconnected(CLOSED)
        if self._current and self._current.is_open:
            return self._current
        if self._attempt is None or self._attempt.done():
            self._attempt = asyncio.create_task(self._connect())
        attempt, earlier = self._attempt, None if patient else self._failure
        await asyncio.wait([attempt], timeout=RETRY_WAIT_SECONDS if earlier else None)
        if attempt.cancelled():
            raise Disconnected(CLOSED)
        outcome = earlier if earlier and not attempt.done() else attempt.result()
        if isinstance(outcome, UpstreamError):
            raise outcome.with_traceback(None)
        return outcome

    async def close(self) -> None:
        if self._attempt:
            self._attempt.cancel()
        self._attempt = self._current = None
        for link in self.links:
            link.retire()  # at once, so that nothing is reported from here on
        await asyncio.gather(*(link.close() for link in self.links))

    async def end(self) -> None:
        self._has_ended = True
        await self.close()

    async def _connect(self) -> Link | UpstreamError:
        try:
            self._current = await self._open_by_detour() or await self._open_from_scratch()
        except UpstreamError as failure:
            self._failure = failure
            return failure
        if self._failure:
            self._failure = None
            self._on_recovery()
        return self._current

    async def _open_by_detour(self) -> Link | None:
        if self._detour is None:
            return None
        try:
            return await self._open(self._detour)
        except UpstreamError as failure:
            if not _is_wrong_protocol(failure):
                raise
        self._detour = None  # The server has changed since.
        return None

    async def _open_from_scratch(self) -> Link:
        spec = self._spec
        if spec.problem:
            raise UpstreamError(spec.problem)
        # SSE is older than the probe, and some of its servers do not survive one.
        first = Route(spec.transport, legacy=spec.protocol == "legacy" or spec.transport == "sse")
        try:
            link = await self._open(first)
        except UpstreamError as failure:
            link = await self._open_another_way(first, failure)
        if link.route != first or (link.handshake.probe_ignored and not link.is_modern):
            self._detour = replace(link.route, legacy=True)
        return link

    async def _open_another_way(self, first: Route, failure: UpstreamError) -> Link:
        if isinstance(failure, Disconnected) and not first.legacy:
            return await self._open(replace(first, legacy=True))  # It may have died of the probe.
        if not (self._spec.sse_fallback and _is_wrong_protocol(failure)):
            raise failure
        try:
            return await self._open(Route("sse", legacy=True))
        except NeedsAuth:
            raise
        except UpstreamError:
            raise failure from None

    async def _open(self, route: Route) -> Link:
        link = self._new_link(route)
        self.links.add(link)
        link.owner.add_done_callback(lambda _: self.links.discard(link))
        await link.opened()
        return link


def _is_wrong_protocol(failure: UpstreamError) -> bool:
    if isinstance(failure, HttpError):
        return failure.status not in TURNED_AWAY
    return isinstance(failure, Refused)
