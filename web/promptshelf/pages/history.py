"""A prompt's History tab."""

from functools import partial
from typing import Annotated, Literal

from anyio.to_thread import run_sync
from fastapi import APIRouter, Form, Query, Response

from promptshelf.catalog import capture_plan, curation, diff, history
from promptshelf.catalog.capture import is_captured
from promptshelf.pages.prompt import render_tab
from promptshelf.pages.rendering import Text, redirect
from promptshelf.visit import Admin, Editor, Viewer

router = APIRouter(prefix="/prompts/{id}")

VERSIONS_PER_PAGE = 30


@router.get("/history")
def history_page(
    visit: Viewer,
    id: str,
    old: Annotated[int | None, Query(alias="from")] = None,
    new: Annotated[int | None, Query(alias="to")] = None,
    view: Literal["unified", "split"] = "unified",
    page: Annotated[int | None, Query(ge=1, le=10**6)] = None,
) -> Response:
    shelf = visit.shelf
    entry = shelf.entry(id)
    shown = history.version(shelf, entry, entry.prompt.version if new is None else new)
    before = history.version(shelf, entry, max(shown.number - 1, 1) if old is None else old)
    page = page or (entry.prompt.version - shown.number) // VERSIONS_PER_PAGE + 1
    return render_tab(
        visit,
        entry,
        "history/page.html",
        versions=history.versions(shelf, entry, VERSIONS_PER_PAGE, (page - 1) * VERSIONS_PER_PAGE),
        page=page,
        last_page=-(-entry.prompt.version // VERSIONS_PER_PAGE),
        shown=shown,
        difference=diff.diff_versions(before, shown) if before.number != shown.number else None,
        view=view,
        is_planned=is_captured(entry.prompt, entry.server.capture_mode),
        examples=curation.examples(shelf, entry),
    )


@router.post("/versions/{number}/note")
def set_note(visit: Editor, id: str, number: int, note: Text = "") -> Response:
    entry = visit.shelf.entry(id)
    history.set_note(visit.shelf, entry, number, note)
    return redirect(f"{entry.url}/history?to={number}")


@router.post("/capture")
async def set_capture(
    visit: Admin,
    id: str,
    off: Annotated[bool, Form()] = False,
    example: Text = "",
) -> Response:
    entry = await visit.entry(id)
    saved = await run_sync(curation.example, visit.shelf, entry, example) if example else None
    arguments = saved.arguments if saved else None
    plan = partial(capture_plan.set_for_prompt, prompt_id=entry.id, off=off, arguments=arguments)
    await visit.core.catalog.roster.capture(entry.server, plan)
    return redirect(f"{entry.url}/history")
