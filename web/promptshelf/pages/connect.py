"""Connecting an editor to the gateway."""

from fastapi import APIRouter, Response

from promptshelf.clients.config_snippet import Address
from promptshelf.clients.slash_command import GATEWAY_SERVER_NAME, Target
from promptshelf.curation import collections
from promptshelf.discovery.scope import Scope, ScopedCatalog
from promptshelf.pages.templating import chosen_client, render, wants_fragment
from promptshelf.serving.context import Viewer

router = APIRouter()


@router.get("/connect")
def connect_page(ctx: Viewer, scope: str = "") -> Response:
    scoped = ScopedCatalog(ctx.catalog, Scope.parse(scope))
    scoped.check_exists()
    # One server goes by its own name, so that its direct slash commands work.
    server_id = scoped.scope.server_id
    name = ctx.catalog.server(server_id).name if server_id else GATEWAY_SERVER_NAME
    url = ctx.base_url + scoped.scope.path
    size, entries = scoped.search("", limit=1)
    examples = [(entry, Target.of(entry, via_gateway=not server_id)) for entry in entries]
    return render(
        ctx,
        "connect/_setup.html" if wants_fragment(ctx.request) else "connect/page.html",
        scope=scope,
        client=chosen_client(ctx.request),
        collections=collections.listed(ctx.catalog),
        address=Address.at_gateway(name, url, needs_token=not ctx.core.auth.is_local),
        size=size,
        examples=examples,
    )
