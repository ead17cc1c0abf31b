"""Adds, tries, edits and removes servers. A change shows on this replica before it returns."""

import secrets

from anyio.to_thread import run_sync

from promptshelf.catalog import identity
from promptshelf.catalog.added_servers import NameTaken
from promptshelf.catalog.catalog import Catalog
from promptshelf.catalog.server_draft import Draft, accept
from promptshelf.errors import Conflict
from promptshelf.store.tables import Server
from promptshelf.upstream.connection import Connection
from promptshelf.upstream.oauth.authorization import Authorization
from promptshelf.upstream.replies import Listing


async def add(catalog: Catalog, draft: Draft) -> Server:
    draft = await accept(draft, None)
    await catalog.roster.reconcile()  # to know the names in the files as they are now
    if any(spec.name == draft.name for spec in catalog.sources.specs):
        raise NameTaken(draft.name)
    await run_sync(catalog.roster.added.add, draft)
    return await _applied(catalog, draft.name)


async def masked_draft(catalog: Catalog, server: Server) -> Draft:
    """Where an edit starts. Saving it as it is changes nothing."""
    stored = await _stored(catalog, server)
    return stored.masked() if stored else Draft(server.name, "", groups=tuple(server.groups))


async def edit(catalog: Catalog, server: Server, draft: Draft) -> Server:
    stored = await _stored(catalog, server)
    await run_sync(catalog.roster.added.update, await accept(draft, stored))
    return await _applied(catalog, server.name)


async def remove(catalog: Catalog, server: Server) -> None:
    _check_added(server)
    await run_sync(catalog.roster.added.remove, server.name)
    await _applied(catalog, server.name)


async def try_out(catalog: Catalog, server: Server | None, draft: Draft, timeout: float) -> Listing:
    """Lists the prompts that a new or edited server would have, and saves nothing."""
    stored = await _stored(catalog, server) if server else None
    draft = await accept(draft, stored)
    is_same = draft.is_authorized_like(stored)
    owner = identity.server_id(draft.name) if is_same else secrets.token_hex()
    records = catalog.roster.oauth_records(owner)
    auth = Authorization.of(draft.spec, records)
    connection = Connection(draft.spec, timeout=timeout, on_change=lambda: None, auth=auth)
    try:
        return await connection.list_prompts()
    finally:
        await connection.close()
        if not is_same:
            await run_sync(records.clear)


async def _stored(catalog: Catalog, server: Server) -> Draft | None:
    _check_added(server)
    return await run_sync(catalog.roster.added.get, server.name)


def _check_added(server: Server) -> None:
    if not server.setup["added"]:
        raise Conflict(f"{server.name} comes from the operator's files, so change it there.")


async def _applied(catalog: Catalog, name: str) -> Server:
    await catalog.roster.reconcile()
    return catalog.mirror.servers[identity.server_id(name)]
