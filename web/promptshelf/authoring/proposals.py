"""The changes to a repository's files that wait on a branch."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from promptshelf.catalog.server import Server
from promptshelf.catalog.view import CatalogView
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import EditRow


@dataclass(frozen=True)
class Proposal:
    path: str
    branch: str
    author: str
    message: str
    created_at: datetime


def open_proposals(catalog: CatalogView, server: Server, path: str | None = None) -> list[Proposal]:
    """For one file, or for all. Newest first."""
    if server.setup.transport != "git":
        return []
    query = select(EditRow).where(EditRow.server_id == server.id, EditRow.branch != "")
    query = query.where(EditRow.path == path) if path else query
    with catalog.read() as session:
        return read_as(session, Proposal, query.order_by(col(EditRow.created_at).desc()).limit(20))
