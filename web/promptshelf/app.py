"""Wires the core to the doors."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.sessions import SessionMiddleware

from promptshelf import ASSETS, __version__, api, pages
from promptshelf.access.gate import FEED_PATH, PATHS_FOR_PROGRAMS, Gate
from promptshelf.access.guard import MAX_BODY_BYTES, Guard
from promptshelf.catalog.catalog import Catalog
from promptshelf.catalog.schedule import Pace
from promptshelf.errors import Unidentified
from promptshelf.failures import EXPECTED, explain
from promptshelf.gateway.endpoint import Gateway
from promptshelf.pages.rendering import failure_page
from promptshelf.playground.playground import Playground
from promptshelf.settings import Settings
from promptshelf.sources.declared import Sources
from promptshelf.store.migrate import open_database
from promptshelf.store.vault import Vault
from promptshelf.visit import Core

_YEAR = 365 * 24 * 3600


def create_app(settings: Settings) -> FastAPI:
    sources = Sources(settings.config, settings.prompts)
    db = open_database(settings.database_url())
    pace = Pace(settings.refresh, settings.timeout, settings.idle)
    catalog = Catalog(db, sources, pace, settings.capture, Vault(settings.encryption_key))
    core = Core(settings, catalog, Playground(catalog), Gate(settings, db))
    gateway = Gateway(core)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        async with catalog.running(), gateway.running():
            yield
        db.close()

    app = FastAPI(
        title="Promptshelf",
        version=__version__,
        lifespan=lifespan,
        openapi_url=None,  # served by the API, to those who may use it
        exception_handlers=dict.fromkeys((*EXPECTED, Exception), _answer_failure),
    )
    app.state.core = core
    _add_middleware(app, settings, db.shared_value("session"))
    app.router.routes += gateway.routes
    for router in (*api.ROUTERS, *pages.ROUTERS):
        app.include_router(router, include_in_schema=router in api.ROUTERS)
    app.mount("/static", StaticFiles(directory=ASSETS / "static"))
    return app


def _add_middleware(app: FastAPI, settings: Settings, session_key: str) -> None:
    app.add_middleware(
        SessionMiddleware,  # holds a guest's id, or an OpenID sign-in that is under way
        secret_key=session_key,
        session_cookie="promptshelf_session",
        max_age=_YEAR,
        https_only=settings.is_behind_https,
    )
    # For chunked bodies. Inside Guard, whose refusal it would otherwise replace with its own.
    app.add_middleware(RequestBodyLimitMiddleware, MAX_BODY_BYTES)
    app.add_middleware(Guard, settings)


async def _answer_failure(request: Request, error: Exception) -> Response:
    failure = explain(error)
    if isinstance(error, Unidentified) and request.scope["path"] == FEED_PATH:
        failure.headers["WWW-Authenticate"] = 'Basic realm="Promptshelf"'
    if _is_from_program(request):
        return JSONResponse({"detail": failure.message}, failure.status, failure.headers)
    return failure_page(request, failure)


def _is_from_program(request: Request) -> bool:
    path: str = request.scope["path"]
    if path.endswith((".atom", ".csv")):  # which people also open from a link
        return "text/html" not in request.headers.get("accept", "")
    return path.startswith(PATHS_FOR_PROGRAMS)
