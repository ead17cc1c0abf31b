"""/api/v1/prompts"""

from typing import Annotated, Literal

from fastapi import Query

from promptshelf.api import prompt_shapes as shapes
from promptshelf.api.shapes import Items, Limit, Offset, api_router
from promptshelf.catalog import browse, history, usage_report
from promptshelf.catalog.messages import plain_text
from promptshelf.clients.slash_command import Target
from promptshelf.playground.playground import Call, Question
from promptshelf.search import Sort
from promptshelf.upstream.replies import Completion
from promptshelf.visit import Viewer

router = api_router("/prompts")


@router.get("")
def list_prompts(
    visit: Viewer,
    q: str = "",
    server: str = "",
    tag: str = "",
    sort: Sort | Literal[""] = "best",
    limit: Limit = 50,
    offset: Offset = 0,
) -> Items[shapes.Prompt]:
    filters = browse.Filters(q=q, server=server, tag=tag, sort=sort or "best")
    total, entries = browse.find(visit.shelf, filters, limit, offset)
    return Items(total=total, items=[shapes.Prompt.of(entry) for entry in entries])


@router.get("/{id}")
def get_prompt(visit: Viewer, id: str) -> shapes.Prompt:
    return shapes.Prompt.of(visit.shelf.entry(id))


@router.post("/{id}/render")
async def render_prompt(
    visit: Viewer, id: str, body: shapes.RenderRequest
) -> shapes.Complete | shapes.InputRequired:
    entry = await visit.entry(id)
    reply = await visit.render(entry, Call(**body.model_dump(exclude_none=True)))
    if isinstance(reply, Question):
        return shapes.InputRequired(requests=reply.requests, state=reply.state)
    return shapes.Complete(
        description=reply.description,
        messages=reply.messages,
        text=plain_text(reply.messages),
        commands=shapes.commands(Target.of(entry, body.arguments, len(reply.messages))),
    )


@router.post("/{id}/complete")
async def complete_argument(visit: Viewer, id: str, body: shapes.CompletionRequest) -> Completion:
    entry = await visit.entry(id)
    return await visit.core.playground.complete(
        entry, body.argument, body.value, body.other_arguments
    )


@router.get("/{id}/versions")
def list_versions(
    visit: Viewer, id: str, limit: Limit = 50, offset: Offset = 0
) -> Items[shapes.Version]:
    entry = visit.shelf.entry(id)
    found = history.versions(visit.shelf, entry, limit, offset, with_text=True)
    items = [shapes.Version.model_validate(version, from_attributes=True) for version in found]
    return Items(total=entry.prompt.version, items=items)


@router.get("/{id}/usage")
def get_usage(
    visit: Viewer, id: str, days: Annotated[int, Query(ge=1, le=366)] = 30
) -> shapes.Usage:
    """The counts are for all time; `days` sets only how many days are listed."""
    return shapes.Usage.of(usage_report.of_prompt(visit.shelf, visit.shelf.entry(id), days))
