"""/api/v1/servers"""

from datetime import datetime

from pydantic import BaseModel

from promptshelf.api.shapes import Items, Limit, Offset, api_router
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


@router.get("/{id}")
async def get_server(visit: Viewer, id: str) -> Server:
    return Server.of(visit.shelf.server(id))


@router.post("/{id}/refresh")
async def refresh_server(visit: Admin, id: str) -> Refreshed:
    """Waits for listing, capture and indexing."""
    return Refreshed(**await visit.core.catalog.roster.refresh(visit.shelf.server(id)))
