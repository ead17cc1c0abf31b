"""/api/v1/servers"""

from datetime import datetime

from pydantic import BaseModel

from promptshelf.api.server_changes import NewServer, ServerEdit
from promptshelf.api.shapes import Items, Limit, Offset, api_router
from promptshelf.catalog import server_editing
from promptshelf.store import tables
from promptshelf.visit import Admin, Viewer

router = api_router("/servers")


class Server(BaseModel):
    id: str
    name: str
    status: tables.Status
    prompt_count: int
    error: str | None
    warnings: list[str]
    groups: list[str]
    transport: str
    protocol_version: str | None
    refreshed_at: datetime | None

    @classmethod
    def of(cls, server: tables.Server) -> "Server":
        return cls(
            id=server.id,
            name=server.name,
            status=tables.Status(server.status),
            prompt_count=server.prompt_count,
            error=server.error,
            warnings=[*server.rejections, *server.all_warnings],
            groups=server.groups,
            transport=server.transport or server.setup["transport"],
            protocol_version=server.protocol_version or None,
            refreshed_at=server.refreshed_at,
        )


class Refreshed(BaseModel):
    added: int = 0
    changed: int = 0
    removed: int = 0


@router.get("")
async def list_servers(visit: Viewer, limit: Limit = 1000, offset: Offset = 0) -> Items[Server]:
    servers = visit.shelf.servers_by_name
    return Items(total=len(servers), items=[Server.of(s) for s in servers[offset : offset + limit]])


@router.post("", status_code=201)
async def add_server(visit: Admin, body: NewServer) -> Server:
    """Answers at once, while the server is still connecting. A name in use is 409."""
    return Server.of(await server_editing.add(visit.core.catalog, body.draft))


@router.get("/{id}")
async def get_server(visit: Viewer, id: str) -> Server:
    return Server.of(visit.shelf.server(id))


@router.patch("/{id}")
async def edit_server(visit: Admin, id: str, body: ServerEdit) -> Server:
    """A server from the operator's files is 409."""
    catalog, server = visit.core.catalog, visit.shelf.server(id)
    draft = body.applied_to(await server_editing.masked_draft(catalog, server))
    return Server.of(await server_editing.edit(catalog, server, draft))


@router.delete("/{id}", status_code=204)
async def remove_server(visit: Admin, id: str) -> None:
    """Deletes its credentials. Its history stays, for when the name is added again."""
    await server_editing.remove(visit.core.catalog, visit.shelf.server(id))


@router.post("/{id}/refresh")
async def refresh_server(visit: Admin, id: str) -> Refreshed:
    """Waits for listing, capture and indexing."""
    return Refreshed(**await visit.core.catalog.roster.refresh(visit.shelf.server(id)))
