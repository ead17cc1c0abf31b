"""What a door needs to answer one request: the core, and the caller's view of it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request
from prometheus_client import Histogram

from promptshelf.access.caller import Caller, Role
from promptshelf.access.gate import Gate
from promptshelf.catalog.catalog import Catalog
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.shelf import Shelf
from promptshelf.playground.playground import Call, Playground, Question, Result
from promptshelf.settings import Settings


def _render_histogram() -> Histogram:
    meaning = "How long successful renders took on this replica."
    return Histogram("promptshelf_render_seconds", meaning, ["server"], registry=None)


@dataclass(frozen=True)
class Core:
    settings: Settings
    catalog: Catalog
    playground: Playground
    gate: Gate
    render_seconds: Histogram = field(default_factory=_render_histogram)

    def base_url(self, request: Request) -> str:
        return str(self.settings.public_url or request.base_url).rstrip("/")


class Visit:
    def __init__(self, core: Core, request: Request, caller: Caller) -> None:
        self.core = core
        self.request = request
        self.caller = caller
        self.shelf = Shelf(core.catalog.db, core.catalog.mirror, caller.person, caller.belongs_to)

    @property
    def base_url(self) -> str:
        return self.core.base_url(self.request)

    async def entry(self, prompt_id: str) -> Entry:
        return await self.shelf.fetch(prompt_id)

    async def render(self, entry: Entry, call: Call) -> Result | Question:
        self.core.gate.count_render(self.caller, self.request)
        reply = await self.core.playground.render(self.caller.person, entry, call)
        if isinstance(reply, Result):
            self.core.render_seconds.labels(entry.server.name).observe(reply.seconds)
        return reply


def core_of(request: Request) -> Core:
    core: Core = request.app.state.core
    return core


async def begin_visit(request: Request) -> Visit:
    core = core_of(request)
    visit = request.state.visit = Visit(core, request, await core.gate.identify(request))
    return visit


def _needing(role: Role) -> Callable[[Request], Awaitable[Visit]]:
    async def visit_with_role(request: Request) -> Visit:
        visit = await begin_visit(request)
        visit.caller.require(role)
        return visit

    return visit_with_role


Viewer = Annotated[Visit, Depends(begin_visit)]
Editor = Annotated[Visit, Depends(_needing(Role.EDITOR))]
Admin = Annotated[Visit, Depends(_needing(Role.ADMIN))]
