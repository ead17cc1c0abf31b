"""Changes across the catalog, as a page and as an Atom feed."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Response

from promptshelf.pages import server_status
from promptshelf.pages.templating import PageNumber, render
from promptshelf.serving.context import Viewer
from promptshelf.store.columns import now
from promptshelf.versions import feed

router = APIRouter()
router.include_router(server_status.router)

PAGE_SIZE = 50

Which = Annotated[feed.FeedFilter, Depends()]


@router.get("/changes")
def changes_page(ctx: Viewer, which: Which, page: PageNumber = 1) -> Response:
    total, items = feed.recent(ctx.catalog, which, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    return render(
        ctx,
        "changes/page.html",
        items=items,
        which=which,
        query=_query(which),
        page=page,
        last_page=-(-total // PAGE_SIZE),
    )


@router.get("/changes.atom")
def changes_feed(ctx: Viewer, which: Which) -> Response:
    _, items = feed.recent(ctx.catalog, which, PAGE_SIZE)
    updated = items[0].version.created_at if items else now()
    response = render(ctx, "changes/feed.xml", items=items, updated=updated, query=_query(which))
    response.headers["Content-Type"] = "application/atom+xml; charset=utf-8"
    return response


def _query(which: feed.FeedFilter) -> str:
    return urlencode({key: 1 if on is True else on for key, on in vars(which).items() if on})
