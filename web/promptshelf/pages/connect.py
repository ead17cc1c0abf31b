"""Connecting an editor to the gateway."""

from fastapi import APIRouter, Response

from promptshelf.catalog import collections
from promptshelf.catalog.offer import Offer, Scope
from promptshelf.clients.config_snippet import Address
from promptshelf.clients.slash_command import GATEWAY_SERVER_NAME, Target
from promptshelf.pages.rendering import chosen_client, render, wants_fragment
from promptshelf.visit import Viewer

router = APIRouter()


@router.get("/connect")
def connect_page(visit: Viewer, scope: str = "") -> Response:
    offer = Offer(visit.shelf, Scope.parse(scope))
    offer.check_exists()
    # One server goes by its own name, so that its direct slash commands work.
    server_id = offer.scope.server_id
    name = visit.shelf.server(server_id).name if server_id else GATEWAY_SERVER_NAME
    url = visit.base_url + offer.scope.path
    size, entries = offer.search("", limit=1)
    examples = [(entry, Target.of(entry, via_gateway=not server_id)) for entry in entries]
    return render(
        visit,
        "connect/_setup.html" if wants_fragment(visit.request) else "connect/page.html",
        scope=scope,
        client=chosen_client(visit.request),
        collections=collections.listed(visit.shelf),
        address=Address.at_gateway(name, url, needs_token=not visit.core.gate.is_local),
        size=size,
        examples=examples,
    )
