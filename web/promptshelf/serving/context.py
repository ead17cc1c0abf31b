"""What a door needs to answer one request: the core, and the caller's view of it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Depends, Request

from promptshelf.access.caller import Caller, Role
from promptshelf.catalog.entry import Entry
from promptshelf.playground.renderer import Call, Question, Result
from promptshelf.serving.core import Core, core_of
from promptshelf.versions import history


class RequestContext:
    def __init__(self, core: Core, request: Request, caller: Caller) -> None:
        self.core = core
        self.request = request
        self.caller = caller
        self.catalog = core.view_for(caller)

    @property
    def base_url(self) -> str:
        return self.core.base_url(self.request)

    async def entry(self, prompt_id: str) -> Entry:
        return await self.catalog.fetch(prompt_id)

    async def render(self, entry: Entry, call: Call) -> Result | Question:
        self.core.auth.count_render(self.caller, self.request)
        if entry.problem:  # its file is broken, so the last good version stands in
            template = await run_sync(history.template, self.catalog, entry, entry.version)
            call = replace(call, template=template)
        reply = await self.core.renderer.render(self.caller.person, entry, call)
        if isinstance(reply, Result):
            self.core.render_seconds.labels(entry.server.name).observe(reply.seconds)
        return reply


async def begin_request(request: Request) -> RequestContext:
    core = core_of(request)
    ctx = request.state.ctx = RequestContext(core, request, await core.auth.identify(request))
    return ctx


def _needing(role: Role) -> Callable[[Request], Awaitable[RequestContext]]:
    async def context_with_role(request: Request) -> RequestContext:
        ctx = await begin_request(request)
        ctx.caller.require(role)
        return ctx

    return context_with_role


Viewer = Annotated[RequestContext, Depends(begin_request)]
Editor = Annotated[RequestContext, Depends(_needing(Role.EDITOR))]
Admin = Annotated[RequestContext, Depends(_needing(Role.ADMIN))]
