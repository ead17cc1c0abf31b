"""The prompts that one gateway address offers to one person."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from anyio.to_thread import run_sync
from sqlalchemy import ColumnElement
from sqlmodel import col, select

from promptshelf.catalog import identity
from promptshelf.catalog.entry import Entry
from promptshelf.catalog.server import Server
from promptshelf.catalog.view import CatalogView
from promptshelf.curation import collections
from promptshelf.descriptor import Descriptor
from promptshelf.discovery import browse
from promptshelf.errors import NotFound
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import MembershipRow, PromptRow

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
class ListedEntry:
    gateway_name: str
    descriptor: Descriptor


@dataclass(frozen=True)
class ScopedCatalog:
    """The part of a caller's catalog that lies within a scope."""

    catalog: CatalogView
    scope: Scope

    @property
    def servers(self) -> list[Server]:
        catalog, only = self.catalog, self.scope.server_id
        return [catalog.servers[id] for id in catalog.searchable if only in ("", id)]

    def check_exists(self) -> None:
        if self.scope.server_id:
            self.catalog.server(self.scope.server_id)
        elif self.scope.slug:
            collections.find(self.catalog, self.scope.slug)

    def name_of(self, prompt: Entry | ListedEntry) -> str:
        return prompt.descriptor.name if self.scope.server_id else prompt.gateway_name

    def page(self, after: str, size: int) -> list[ListedEntry]:
        """In the order of their gateway names."""
        query = select(PromptRow).where(PromptRow.gateway_name > after, *self._conditions())
        with self.catalog.read() as session:
            return read_as(session, ListedEntry, query.order_by(PromptRow.gateway_name).limit(size))

    def ids_with_an_origin(self, after: str, size: int) -> Sequence[str]:
        """Files and skills, in the order of their gateway names."""
        wanted = col(PromptRow.origin).is_not(None), PromptRow.gateway_name > after
        query = select(PromptRow.id).where(*wanted, *self._conditions())
        with self.catalog.read() as session:
            return session.exec(query.order_by(PromptRow.gateway_name).limit(size)).all()

    async def by_gateway_name(self, name: str) -> Entry:
        entry = await self.catalog.fetch_by_gateway_name(name)
        if self.scope.server_id not in ("", entry.server.id) or not await self._holds(entry):
            raise NotFound("There is no such prompt.")
        return entry

    async def entry(self, name: str) -> Entry:
        with suppress(NotFound):
            if self.scope.server_id:
                entry = await self._on_the_server(name)
            else:
                entry = await self.catalog.fetch_by_gateway_name(name)
            if await self._holds(entry):
                return entry
        raise NotFound(f"There is no prompt called {name}.")

    def search(self, words: str, limit: int) -> tuple[int, list[Entry]]:
        """How many prompts match, and the best of them."""
        server = self.scope.server_id and self.catalog.server(self.scope.server_id).name
        filters = browse.Filters(q=words, server=server, collection=self.scope.slug)
        return browse.find(self.catalog, filters, limit, offset=0)

    def versions(self) -> frozenset[tuple[str, int]]:
        """The id and version number of every prompt."""
        with self.catalog.read() as session:
            query = select(PromptRow.id, PromptRow.version).where(*self._conditions())
            return frozenset(session.exec(query))

    async def _on_the_server(self, name: str) -> Entry:
        """An id comes from a prompt's first name, which still answers after a file is renamed."""
        first_named = None
        with suppress(NotFound):
            first_named = await self.catalog.fetch(identity.prompt_id(self.scope.server_id, name))
            if first_named.name == name and not first_named.removed:
                return first_named
        named = await run_sync(self.catalog.named, name)
        if entry := next((e for e in named if e.server.id == self.scope.server_id), first_named):
            return entry
        raise NotFound

    async def _holds(self, entry: Entry) -> bool:
        if entry.removed or entry.server.id not in self.catalog.searchable:
            return False
        slug = self.scope.slug
        return not slug or slug in await run_sync(collections.slugs_holding, self.catalog, entry)

    def _conditions(self) -> list[ColumnElement[bool]]:
        servers = self.servers
        on_servers = col(PromptRow.server_id).in_([server.id for server in servers])
        if self.scope.slug or sum(each.prompt_count for each in servers) > _FEW_ENOUGH_TO_SORT:
            # With the index on servers, each page would sort all of their prompts. IS TRUE makes
            # the planner walk the index on gateway names instead.
            on_servers = on_servers.is_(True)
        conditions = [on_servers, ~col(PromptRow.removed)]
        if self.scope.slug:
            members = select(MembershipRow.prompt_id).filter_by(slug=self.scope.slug)
            conditions.append(col(PromptRow.id).in_(members))
        return conditions
