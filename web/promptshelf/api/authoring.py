"""Labels on versions, and a prompt's file."""

from typing import Annotated

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from promptshelf.api.common import Text, api_router
from promptshelf.authoring.editor import check_editable
from promptshelf.authoring.saving import Edit, Outcome, Source
from promptshelf.serving.context import Editor, Viewer
from promptshelf.versions import labels

router = api_router("")


class LabelTarget(BaseModel):
    version: Annotated[int, Field(strict=True)]


class Label(LabelTarget):
    label: str


class NewText(BaseModel):
    text: Text
    revision: Text
    message: Text = ""


class NewFile(BaseModel):
    path: Text
    text: Text
    message: Text = ""


@router.put("/prompts/{id}/labels/{label}")
async def put_label(ctx: Editor, id: str, label: str, body: LabelTarget) -> Label:
    """Moving a label back to an earlier version is the rollback."""
    await ctx.put_label(await ctx.entry(id), label, body.version)
    return Label(label=labels.checked_label(label), version=body.version)


@router.delete("/prompts/{id}/labels/{label}", status_code=204)
def remove_label(ctx: Editor, id: str, label: str) -> None:
    labels.remove_label(ctx.catalog, ctx.catalog.entry(id), label, ctx.caller.name)


@router.get("/prompts/{id}/source")
async def get_source(ctx: Viewer, id: str) -> Source:
    return await ctx.core.prompt_editor.source(await ctx.entry(id))


@router.put("/prompts/{id}/source", response_model=Outcome)
async def put_source(ctx: Editor, id: str, body: NewText) -> Response:
    """403 if the library is not editable, 409 if `revision` is old, 422 for no valid prompt."""
    entry = await ctx.entry(id)
    check_editable(entry.server)
    edit = Edit(entry.path or "", body.text, body.revision, body.message)
    _, outcome = await ctx.core.prompt_editor.write(entry.server, edit, ctx.caller)
    return _answer(outcome, 200)


@router.post("/servers/{id}/prompts", status_code=201, response_model=Outcome)
async def add_prompt(ctx: Editor, id: str, body: NewFile) -> Response:
    edit = Edit(body.path, body.text, None, body.message)
    _, outcome = await ctx.core.prompt_editor.write(ctx.catalog.server(id), edit, ctx.caller)
    return _answer(outcome, 201)


def _answer(outcome: Outcome, status: int) -> Response:
    return JSONResponse(vars(outcome) if outcome.branch else {"status": outcome.status}, status)
