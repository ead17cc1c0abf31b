"""Tells when the list at a gateway address has changed, without reading the list."""

import threading
from collections.abc import Hashable

from cachetools import LRUCache, cachedmethod
from sqlalchemy import func
from sqlmodel import select

from promptshelf.catalog.server import Server
from promptshelf.catalog.view import CatalogView
from promptshelf.discovery.scope import ScopedCatalog
from promptshelf.store.tables import PromptRow

_CACHED_SERVERS = 10_000


class Fingerprints:
    def __init__(self) -> None:
        self._cache: LRUCache[Hashable, int] = LRUCache(_CACHED_SERVERS)
        self._lock = threading.Lock()

    def of(self, scoped: ScopedCatalog) -> int:
        """Changes with each new version in the scope, but not with a tag or a first capture."""
        if scoped.scope.slug:
            return hash(scoped.versions())
        if scoped.scope.label:
            return self._of_label(scoped)
        counts = ((each.id, self._version_count(scoped.catalog, each)) for each in scoped.servers)
        return hash(frozenset((id, count) for id, count in counts if count))

    @cachedmethod(
        lambda self: self._cache,
        key=lambda _, scoped: (scoped.scope, frozenset((s.id, s.revision) for s in scoped.servers)),
        lock=lambda self: self._lock,
    )
    def _of_label(self, scoped: ScopedCatalog) -> int:
        return hash(scoped.versions())

    @cachedmethod(
        lambda self: self._cache,
        key=lambda _self, _catalog, server: (server.id, server.revision),
        lock=lambda self: self._lock,
    )
    def _version_count(self, catalog: CatalogView, server: Server) -> int:
        query = select(func.sum(PromptRow.version)).where(PromptRow.server_id == server.id)
        with catalog.read() as session:
            return session.exec(query).one() or 0
