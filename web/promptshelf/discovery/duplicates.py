"""The groups of prompts that nearly copy one another, in the whole catalog."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from cachetools import LRUCache
from sqlmodel import col, select

from promptshelf.catalog.search_document import document_of
from promptshelf.catalog.server import Server
from promptshelf.catalog.view import CatalogView
from promptshelf.search import Document
from promptshelf.search.resemblance import Compared, copied_part
from promptshelf.store.batches import batches
from promptshelf.store.tables import PromptRow

if TYPE_CHECKING:
    from promptshelf.search.near_copies import Sketches

_CACHED_AUDIENCES = 8
_READ_AT_ONCE = 200


@dataclass(frozen=True)
class Group:
    compared: Compared
    ids: list[str]


@dataclass(frozen=True)
class _ServerSketches:
    revision: int
    ids: list[str]
    of: dict[Compared, "Sketches"]


class Duplicates:
    """Works when asked, so imports cost no more, and reads again only the servers that changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sketches: dict[str, _ServerSketches] = {}
        self._groups: LRUCache[tuple[tuple[str, int], ...], list[Group]] = LRUCache(
            _CACHED_AUDIENCES
        )

    def groups(self, catalog: CatalogView) -> list[Group]:
        """Those whose texts were compared first, then the largest."""
        servers = [catalog.servers[id] for id in sorted(catalog.searchable)]
        key = tuple((server.id, server.revision) for server in servers)
        with self._lock:
            if key not in self._groups:
                parts = [self._sketched(catalog, server) for server in servers]
                self._groups[key] = [
                    Group(compared, ids)
                    for compared in (("text", "description") if parts else ())
                    for ids in _connected(_copies(catalog, parts, compared))
                ]
            return self._groups[key]

    def _sketched(self, catalog: CatalogView, server: Server) -> _ServerSketches:
        known = self._sketches.get(server.id)
        if known is None or known.revision != server.revision:
            known = self._sketches[server.id] = _sketch_server(catalog, server)
        return known


def _sketch_server(catalog: CatalogView, server: Server) -> _ServerSketches:
    from promptshelf.search.near_copies import sketches_of  # which loads numpy

    is_current = ~col(PromptRow.removed), ~col(PromptRow.deprecated)
    query = select(PromptRow.id).where(PromptRow.server_id == server.id, *is_current)
    with catalog.read() as session:
        present = sorted(session.exec(query))
    ids, descriptions = [], []

    def texts() -> Iterator[str]:
        for batch in batches(present, _READ_AT_ONCE):
            for document in _documents(catalog, batch).values():
                ids.append(document.id)
                descriptions.append(document.description or document.name)
                yield document.text

    of_texts = sketches_of(texts())
    return _ServerSketches(
        server.revision, ids, {"text": of_texts, "description": sketches_of(descriptions)}
    )


def _copies(
    catalog: CatalogView, parts: list[_ServerSketches], compared: Compared
) -> Iterator[tuple[str, str]]:
    from promptshelf.search.near_copies import likely_pairs

    ids = [id for part in parts for id in part.ids]
    pairs = ((ids[a], ids[b]) for a, b in likely_pairs([part.of[compared] for part in parts]))
    while batch := list(islice(pairs, _READ_AT_ONCE)):
        documents = _documents(catalog, list({id for pair in batch for id in pair}))
        for a, b in batch:
            if documents.keys() >= {a, b} and copied_part(documents[a], documents[b]) == compared:
                yield a, b


def _documents(catalog: CatalogView, ids: Sequence[str]) -> dict[str, Document]:
    entries = catalog.entries(ids)
    texts = catalog.texts(entries)
    return {entry.id: document_of(entry, texts[entry.id]) for entry in entries}


def _connected(pairs: Iterator[tuple[str, str]]) -> list[list[str]]:
    """The ids that any chain of pairs joins, largest group first."""
    partners = defaultdict(list)
    for a, b in pairs:
        partners[a].append(b)
        partners[b].append(a)
    groups = []
    while partners:
        first, reached = partners.popitem()
        group = {first}
        while reached:
            group.add(id := reached.pop())
            reached += partners.pop(id, [])
        groups.append(sorted(group))
    return sorted(groups, key=lambda group: (-len(group), group))
