"""What a prompt's tabs share, and the two that only show: its descriptor, and a comparison."""

from typing import Any

from fastapi import APIRouter, Response

from promptshelf.catalog import curation, diff, history
from promptshelf.catalog.entry import Entry
from promptshelf.pages.rendering import render
from promptshelf.visit import Viewer, Visit

router = APIRouter(prefix="/prompts/{id}")


def render_tab(visit: Visit, entry: Entry, template: str, **context: Any) -> Response:
    is_starred = entry.id in curation.starred_ids(visit.shelf)
    return render(visit, template, entry=entry, is_starred=is_starred, **context)


@router.get("/descriptor")
def descriptor_page(visit: Viewer, id: str) -> Response:
    return render_tab(visit, visit.shelf.entry(id), "prompt/descriptor.html")


@router.get("/compare/{other_id}")
def comparison_page(visit: Viewer, id: str, other_id: str) -> Response:
    shelf = visit.shelf
    entry, other = shelf.entry(id), shelf.entry(other_id)
    own, theirs = (history.version(shelf, each, each.prompt.version) for each in (entry, other))
    return render_tab(
        visit,
        entry,
        "prompt/compare.html",
        other=other,
        difference=diff.diff_versions(own, theirs),
        uses=visit.core.catalog.usage.recent_uses,
    )
