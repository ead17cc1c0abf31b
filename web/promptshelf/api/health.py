"""Routes for those who run the app, and the API's own description."""

from typing import Any

from fastapi import APIRouter, Request

from promptshelf.errors import Unavailable
from promptshelf.serving.context import Viewer
from promptshelf.serving.core import core_of

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
def health(request: Request) -> dict[str, str]:
    try:
        core_of(request).db.ping()
    except Unavailable as error:  # anyone may ask, and the cause can name a host and a user
        raise Unavailable("The database cannot be used; see the log.") from error
    return {"status": "ok"}


@router.get("/openapi.json")
def describe_api(ctx: Viewer) -> Any:
    return ctx.request.app.openapi()
