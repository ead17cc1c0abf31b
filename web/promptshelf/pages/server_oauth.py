"""Connects a server that needs OAuth: out to its authorization server, and back."""

import secrets
from contextlib import suppress

from anyio.to_thread import run_sync
from fastapi import APIRouter, Response

from promptshelf.catalog import identity
from promptshelf.errors import Conflict
from promptshelf.pages.rendering import redirect, render
from promptshelf.store.tables import Server
from promptshelf.upstream.errors import UpstreamError
from promptshelf.upstream.oauth.authorization import Authorization
from promptshelf.visit import Admin, Visit

router = APIRouter()

_COOKIE = "authorizing"  # ties the way back to the browser that set out


@router.post("/{id}/connect")
async def connect_server(visit: Admin, id: str) -> Response:
    server = visit.shelf.server(id)
    authorization = _authorization(visit, server)
    if not authorization.needs_a_person:
        raise Conflict(f"{server.name} uses client credentials, so it connects by itself.")
    cookie = visit.request.cookies.get(_COOKIE) or secrets.token_urlsafe()
    oauth = await authorization.oauth()
    url = await oauth.begin(f"{visit.base_url}/servers/{id}/oauth", _browser(visit, cookie))
    # A link, because the content policy lets no form lead to another site, even by a redirect.
    response = render(visit, "servers/connect.html", server=server, url=url)
    is_https = visit.core.settings.is_behind_https
    response.set_cookie(_COOKIE, cookie, path="/servers", secure=is_https, httponly=True)
    return response


@router.get("/{id}/oauth/{issuer_hash}/callback")
async def finish_connecting(visit: Admin, id: str, issuer_hash: str) -> Response:
    server = visit.shelf.server(id)
    oauth = await _authorization(visit, server).oauth()
    browser = _browser(visit, visit.request.cookies.get(_COOKIE, ""))
    if await oauth.finish(str(visit.request.url), browser):
        await _refresh(visit, server)
    return redirect(f"/servers/{id}")


@router.post("/{id}/disconnect")
async def disconnect_server(visit: Admin, id: str) -> Response:
    server = visit.shelf.server(id)
    await run_sync(visit.core.catalog.roster.oauth_records(id).clear)
    await _refresh(visit, server)
    return redirect(f"/servers/{id}")


def _authorization(visit: Visit, server: Server) -> Authorization:
    if authorization := visit.core.catalog.roster.authorization(server):
        return authorization
    raise Conflict("OAuth is for a running HTTP server that has no credentials of its own.")


def _browser(visit: Visit, cookie: str) -> str:
    return identity.digest(visit.caller.person, cookie)


async def _refresh(visit: Visit, server: Server) -> None:
    with suppress(UpstreamError):  # the server's page shows the cause
        await visit.core.catalog.roster.refresh(server)
