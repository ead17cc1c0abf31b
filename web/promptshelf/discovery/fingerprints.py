"""Tells when the list at a gateway address has changed, without reading the list."""

import threading
from collections.abc import Hashable

from cachetools import LRUCache, cachedmethod
from sqlalchemy import func
from sqlmodel import select

from promptshelf.catalog.server import Server
from promptshelf.catalog.view import CatalogView
from promptshelf.discovery.scope import Scope, ScopedCatalog
from promptshelf.store.tables import PromptRow

_CACHED_SERVERS = 10_000


class Fingerprints:
    def __init__(self) -> None:
        self._cache: LRUCache[Hashable, int] = LRUCache(_CACHED_SERVERS)
        self._lock = threading.Lock()

    def of(self, scoped: ScopedCatalog) -> int:
        """Changes with each new version or deprecation, but not with a tag or a first capture."""
        if scoped.scope.slug:
            return hash((scoped.versions(), scoped.deprecations()))
        if scoped.scope.label:
            return self._of_label(scoped)
        states = ((each.id, self._of_server(scoped.catalog, each)) for each in scoped.servers)
        return hash(frozenset((id, state) for id, state in states if state))

    @cachedmethod(
        lambda self: self._cache,
        key=lambda _, scoped: (scoped.scope, frozenset((s.id, s.revision) for s in scoped.servers)),
        lock=lambda self: self._lock,
    )
    def _of_label(self, scoped: ScopedCatalog) -> int:
        return hash((scoped.versions(), scoped.deprecations()))

    @cachedmethod(
        lambda self: self._cache,
        key=lambda _self, _catalog, server: (server.id, server.revision),
        lock=lambda self: self._lock,
    )
    def _of_server(self, catalog: CatalogView, server: Server) -> int:
        query = select(func.sum(PromptRow.version)).where(PromptRow.server_id == server.id)
        with catalog.read() as session:
            count = session.exec(query).one()
        return (
            hash((count, ScopedCatalog(catalog, Scope(server.id)).deprecations())) if count else 0
        )
