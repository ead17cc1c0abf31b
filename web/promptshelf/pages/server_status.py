"""What an open page asks every few seconds, to learn that a server's state has changed."""

from fastapi import APIRouter, Response

from promptshelf.pages.templating import render
from promptshelf.serving.context import Viewer

router = APIRouter()


@router.get("/status")
async def server_status(ctx: Viewer) -> Response:
    return render(ctx, "layout/_status.html")
