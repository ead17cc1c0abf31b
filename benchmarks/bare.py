"""The search baseline: a bare FastAPI route that renders the same pages from memory."""

import sys
from unittest.mock import patch

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from benchmarks.synthetic import QUERIES
from promptshelf.access.caller import LOCAL_USER
from promptshelf.app import create_app
from promptshelf.discovery.browse import Filters
from promptshelf.pages import catalog, templating
from promptshelf.serving.context import RequestContext
from promptshelf.settings import Settings


def rows_in_memory(database: str, config: str) -> dict[str, tuple[tuple, dict]]:
    """What the real page would hand to its template, for each query."""
    real_app = create_app(Settings(database=database, config=config, embedding_model="off"))
    core = real_app.state.core
    for server_id in core.mirror.outdated():
        core.mirror.catch_up(server_id)
    request = Request(
        {"type": "http", "app": real_app, "path": "/", "headers": [], "query_string": b""}
    )
    ctx = request.state.ctx = RequestContext(core, request, LOCAL_USER)
    with patch.object(catalog, "render") as render:
        for query in QUERIES:
            catalog.show_catalog(ctx, Filters(q=query))
    return dict(zip(QUERIES, render.call_args_list, strict=True))


if __name__ == "__main__":
    port, database, config = sys.argv[1:]
    pages, app = rows_in_memory(database, config), FastAPI()

    @app.get("/", response_class=HTMLResponse)
    async def search(q: str):
        arguments, context = pages[q]
        return templating.render(*arguments, **context)

    uvicorn.run(app, port=int(port), log_level="error", timeout_keep_alive=600)
