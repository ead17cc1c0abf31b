"""Changes across the catalog, as a page and as an Atom feed."""

from urllib.parse import urlencode

from fastapi import APIRouter, Response

from promptshelf.catalog import history
from promptshelf.pages.rendering import PageNumber, render
from promptshelf.store.columns import now
from promptshelf.visit import Viewer

router = APIRouter()

PAGE_SIZE = 50


@router.get("/changes")
def changes_page(
    visit: Viewer, server: str = "", breaking: bool = False, page: PageNumber = 1
) -> Response:
    offset = (page - 1) * PAGE_SIZE
    total, news = history.news(
        visit.shelf, server=server, breaking_only=breaking, limit=PAGE_SIZE, offset=offset
    )
    return render(
        visit,
        "changes/page.html",
        news=news,
        server=server,
        breaking=breaking,
        query=_query(server, breaking),
        page=page,
        last_page=-(-total // PAGE_SIZE),
    )


@router.get("/changes.atom")
def changes_feed(visit: Viewer, server: str = "", breaking: bool = False) -> Response:
    _, news = history.news(visit.shelf, server=server, breaking_only=breaking, limit=PAGE_SIZE)
    updated = news[0].version.created_at if news else now()
    query = _query(server, breaking)
    response = render(visit, "changes/feed.xml", news=news, updated=updated, query=query)
    response.headers["Content-Type"] = "application/atom+xml; charset=utf-8"
    return response


def _query(server: str, breaking: bool) -> str:
    return urlencode({k: v for k, v in {"server": server, "breaking": int(breaking)}.items() if v})
