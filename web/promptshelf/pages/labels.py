"""Putting labels on versions, and the list of changes that await review."""

from fastapi import APIRouter, Response

from promptshelf.pages.templating import PageNumber, Text, redirect, render
from promptshelf.serving.context import Editor, Viewer
from promptshelf.versions import history, labels
from promptshelf.versions.version_diff import diff_versions

router = APIRouter()

PAGE_SIZE = 10


@router.post("/prompts/{id}/versions/{number}/labels")
async def put_label(
    ctx: Editor, id: str, number: int, label: Text = "", back: Text = ""
) -> Response:
    entry = await ctx.entry(id)
    await ctx.put_label(entry, label, number)
    if back == "review":
        return redirect(f"/changes/review/{labels.checked_label(label)}?approved={id}")
    return redirect(f"{entry.url}/history?to={number}")


@router.post("/prompts/{id}/labels/{label}/remove")
def remove_label(ctx: Editor, id: str, label: str) -> Response:
    entry = ctx.catalog.entry(id)
    labels.remove_label(ctx.catalog, entry, label, ctx.caller.name)
    return redirect(f"{entry.url}/history")


@router.get("/changes/review/{label}")
def review_page(ctx: Viewer, label: str, page: PageNumber = 1, approved: str = "") -> Response:
    catalog, label = ctx.catalog, labels.checked_label(label)
    total, waiting = labels.awaiting_review(catalog, label, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    items = [
        (
            each,
            diff_versions(
                *(
                    history.version(catalog, each.entry, n)
                    for n in (each.labelled, each.entry.version)
                )
            ),
        )
        for each in waiting
    ]
    return render(
        ctx,
        "changes/review.html",
        label=label,
        labels=labels.in_use(catalog),
        items=items,
        approved=[
            each
            for each in catalog.entries([approved])
            if labels.of_prompt(catalog, each).get(label) == each.version
        ],
        total=total,
        page=page,
        last_page=-(-total // PAGE_SIZE),
    )
