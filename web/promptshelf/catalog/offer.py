"""The prompts that one gateway address offers to one person."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from anyio.to_thread import run_sync
from sqlalchemy import ColumnElement, func
from sqlmodel import col, select

from promptshelf.catalog import browse, collections, identity
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.shelf import Shelf
from promptshelf.errors import NotFound
from promptshelf.jsontypes import Json
from promptshelf.store.database import Database
from promptshelf.store.tables import Membership, Prompt, Server

_FEW_ENOUGH_TO_SORT = 5000


@dataclass(frozen=True)
class Scope:
    """Everything, one server or one collection."""

    server_id: str = ""
    slug: str = ""

    @classmethod
    def parse(cls, text: str) -> "Scope":
        if found := re.fullmatch("|servers/([^/]+)|collections/([^/]+)", text):
            return cls(*found.groups(default=""))
        raise NotFound("There is no such server or collection.")

    def __str__(self) -> str:
        if self.server_id:
            return f"servers/{self.server_id}"
        return self.slug and f"collections/{self.slug}"

    @property
    def path(self) -> str:
        return f"/mcp/{self}".rstrip("/")


@dataclass(frozen=True)
class Offer:
    shelf: Shelf
    scope: Scope

    @property
    def servers(self) -> list[Server]:
        shelf, only = self.shelf, self.scope.server_id
        return [shelf.servers[id] for id in shelf.searchable if only in ("", id)]

    def check_exists(self) -> None:
        if self.scope.server_id:
            self.shelf.server(self.scope.server_id)
        elif self.scope.slug:
            collections.find(self.shelf, self.scope.slug)

    def name_of(self, gateway_name: str, descriptor: Json) -> str:
        return descriptor["name"] if self.scope.server_id else gateway_name

    def page(self, after: str, size: int) -> Sequence[tuple[str, Json]]:
        """Gateway names and descriptors, in the order of those names."""
        query = (
            select(Prompt.gateway_name, col(Prompt.descriptor))
            .where(Prompt.gateway_name > after, *self._conditions())
            .order_by(Prompt.gateway_name)
        )
        with self.shelf.db.read() as session:
            return session.exec(query.limit(size)).all()

    async def entry(self, name: str) -> Entry:
        with suppress(NotFound):
            if self.scope.server_id:
                entry = await self.shelf.fetch(identity.prompt_id(self.scope.server_id, name))
            else:
                entry = await self.shelf.fetch_by_gateway_name(name)
            if await self._holds(entry):
                return entry
        raise NotFound(f"There is no prompt called {name}.")

    def search(self, words: str, limit: int) -> tuple[int, list[Entry]]:
        """How many prompts match, and the best of them."""
        server = self.scope.server_id and self.shelf.server(self.scope.server_id).name
        filters = browse.Filters(q=words, server=server, collection=self.scope.slug)
        return browse.find(self.shelf, filters, limit, offset=0)

    def versions(self) -> frozenset[tuple[str, int]]:
        """The id and version number of every prompt."""
        with self.shelf.db.read() as session:
            query = select(Prompt.id, Prompt.version).where(*self._conditions())
            return frozenset(session.exec(query))

    async def _holds(self, entry: Entry) -> bool:
        if entry.prompt.removed or entry.server.id not in self.shelf.searchable:
            return False
        slug = self.scope.slug
        return not slug or slug in await run_sync(collections.slugs_holding, self.shelf, entry)

    def _conditions(self) -> list[ColumnElement[bool]]:
        servers = self.servers
        on_servers = col(Prompt.server_id).in_([server.id for server in servers])
        if self.scope.slug or sum(each.prompt_count for each in servers) > _FEW_ENOUGH_TO_SORT:
            # Hides the index on servers, with which every page would sort all of their prompts.
            on_servers = on_servers.is_(True)
        conditions = [on_servers, ~col(Prompt.removed)]
        if self.scope.slug:
            members = select(Membership.prompt_id).filter_by(slug=self.scope.slug)
            conditions.append(col(Prompt.id).in_(members))
        return conditions


class Editions:
    """Gives an offer a value that changes when its prompts do, but not for a capture or a tag."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._counts: dict[str, tuple[int, int]] = {}  # by server: its revision, and the count

    def of(self, offer: Offer) -> Hashable:
        if offer.scope.slug:
            return offer.versions()
        counts = ((server.id, self._version_count(server)) for server in offer.servers)
        return frozenset((id, count) for id, count in counts if count)

    def _version_count(self, server: Server) -> int:
        revision, count = self._counts.get(server.id, (0, 0))
        if revision < server.revision:
            query = select(func.sum(Prompt.version)).where(Prompt.server_id == server.id)
            with self._db.read() as session:
                count = session.exec(query).one() or 0
            self._counts[server.id] = server.revision, count
        return count
