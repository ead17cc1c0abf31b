"""Findings about a server as the catalog last saw it."""

from itertools import islice

from sqlmodel import col, select

from promptshelf.catalog.shelf import Shelf
from promptshelf.check.findings import Finding, lint
from promptshelf.store.tables import Prompt, Server


def stored_findings(shelf: Shelf, server: Server, limit: int) -> list[Finding]:
    query = select(col(Prompt.descriptor)).where(
        Prompt.server_id == server.id, ~col(Prompt.removed)
    )
    warnings = server.all_warnings
    with shelf.db.read() as session:
        prompts = session.exec(query.execution_options(yield_per=1000))
        found = lint(prompts, error=server.error, rejections=server.rejections, warnings=warnings)
        return list(islice(found, limit))
