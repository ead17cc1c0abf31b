"""Changes across the catalog, as a page and as an Atom feed."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Response

from promptshelf.catalog import history
from promptshelf.pages.rendering import PageNumber, render
from promptshelf.store.columns import now
from promptshelf.visit import Viewer

router = APIRouter()

PAGE_SIZE = 50

Which = Annotated[history.NewsFilter, Depends()]


@router.get("/changes")
def changes_page(visit: Viewer, which: Which, page: PageNumber = 1) -> Response:
    total, news = history.news(visit.shelf, which, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    return render(
        visit,
        "changes/page.html",
        news=news,
        which=which,
        query=_query(which),
        page=page,
        last_page=-(-total // PAGE_SIZE),
    )


@router.get("/changes.atom")
def changes_feed(visit: Viewer, which: Which) -> Response:
    _, news = history.news(visit.shelf, which, PAGE_SIZE)
    updated = news[0].version.created_at if news else now()
    response = render(visit, "changes/feed.xml", news=news, updated=updated, query=_query(which))
    response.headers["Content-Type"] = "application/atom+xml; charset=utf-8"
    return response


def _query(which: history.NewsFilter) -> str:
    return urlencode({key: 1 if on is True else on for key, on in vars(which).items() if on})
