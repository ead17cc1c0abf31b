"""The Servers page, and each server's own."""

from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Response

from promptshelf.catalog import capture_plan
from promptshelf.catalog.icons import find_icon
from promptshelf.check.stored import stored_findings
from promptshelf.pages import server_form, server_oauth
from promptshelf.pages.rendering import redirect, render, wants_fragment
from promptshelf.upstream.errors import UpstreamError
from promptshelf.visit import Admin, Viewer

router = APIRouter(prefix="/servers")
router.include_router(server_form.router)  # first, so that "new" is not taken for an id
router.include_router(server_oauth.router)

FINDINGS_SHOWN = 200


@router.get("")
def servers_page(visit: Viewer) -> Response:
    template = "servers/_list.html" if wants_fragment(visit.request) else "servers/page.html"
    return render(visit, template, servers=visit.shelf.servers_by_name)


@router.get("/{id}")
def server_page(visit: Viewer, id: str) -> Response:
    server = visit.shelf.server(id)
    context = {"server": server, "progress": capture_plan.progress(visit.shelf.db, server)}
    if wants_fragment(visit.request):
        return render(visit, "servers/_capture.html", **context)
    findings = stored_findings(visit.shelf, server, FINDINGS_SHOWN + 1)
    context |= {"findings": findings[:FINDINGS_SHOWN], "has_more": len(findings) > FINDINGS_SHOWN}
    authorization = visit.core.catalog.roster.authorization(server)
    has_records = authorization and authorization.records.exist()
    context |= {"authorization": authorization, "has_records": has_records}
    return render(visit, "servers/server.html", **context)


@router.post("/{id}/refresh")
async def refresh_server(visit: Admin, id: str) -> Response:
    tally = None
    with suppress(UpstreamError):  # the server's row shows the cause
        tally = await visit.core.catalog.roster.refresh(visit.shelf.server(id))
    if wants_fragment(visit.request):
        return render(visit, "servers/_refreshed.html", server=visit.shelf.server(id), tally=tally)
    return redirect(f"/servers/{id}")


@router.post("/{id}/capture")
async def capture_server(visit: Admin, id: str) -> Response:
    plan = partial(capture_plan.want_server, server_id=id)
    await visit.core.catalog.roster.capture(visit.shelf.server(id), plan)
    return redirect(f"/servers/{id}")


@router.get("/{id}/icons/{icon_id}")
def server_icon(visit: Viewer, id: str, icon_id: str) -> Response:
    icon = find_icon(visit.shelf, id, icon_id)
    headers = {
        # An SVG opened by itself is a document, so it gets no script and no origin.
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        "Cache-Control": "private, max-age=31536000, immutable",
    }
    return Response(icon.data, headers=headers, media_type=icon.media_type)
