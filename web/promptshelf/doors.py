"""Adds all the routes. Importing this loads the MCP SDK, which is most of a start."""

from fastapi import FastAPI

from promptshelf.api import routes as api
from promptshelf.gateway import sign_in
from promptshelf.gateway.endpoint import Gateway
from promptshelf.pages import routes as pages


def open_doors(app: FastAPI) -> Gateway:
    gateway = Gateway(app.state.core)
    app.router.routes += gateway.routes
    for router in (*api.ROUTERS, sign_in.router, *pages.ROUTERS):
        app.include_router(router, include_in_schema=router in api.ROUTERS)
    return gateway
