"""This process's copy of the server rows and the search index, following the database."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Protocol

from sqlalchemy import and_, select
from sqlmodel import Session, col

from promptshelf.catalog.descriptor import tags_of, title_of
from promptshelf.catalog.entry import Entry
from promptshelf.search import Document, SearchIndex
from promptshelf.store.database import Database
from promptshelf.store.tables import Prompt, Server, Status, Version

_BATCH = 2000
CURRENT_VERSION = and_(
    col(Version.prompt_id) == col(Prompt.id), col(Version.number) == col(Prompt.version)
)


class Mirror:
    """A server's row appears here only once the prompts that it speaks of are searchable."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.index = SearchIndex()
        self.servers: dict[str, Server] = {}  # replaced whole, so readers need no lock
        # Prompts that were looked up lately. Each holds only until its server's row is replaced.
        self.recent: dict[str, Entry] = {}
        self._stamps: dict[str, int] = {}
        self._revisions: dict[str, int] = {}
        self._held: set[str] = set()
        self._lock = threading.Lock()

    def introduce(self) -> None:
        """Shows servers that are not indexed yet, as connecting."""
        with self._lock, self._db.read() as session:
            servers = session.scalars(select(Server)).all()
            session.expunge_all()
            for server in servers:
                if server.status == Status.OK:
                    server.status = Status.CONNECTING
            self.servers = {server.id: server for server in servers} | self.servers

    def outdated(self) -> list[str]:
        with self._db.read() as session:
            stamps = session.execute(select(col(Server.id), col(Server.stamp)))
            return [
                id for id, stamp in stamps if self._stamps.get(id) != stamp and id not in self._held
            ]

    @contextmanager
    def holding(self, server_id: str) -> Iterator[None]:
        """Keeps a server from being `outdated`, since one large batch indexes faster than many."""
        self._held.add(server_id)
        try:
            yield
        finally:
            self._held.discard(server_id)

    def catch_up(self, server_id: str) -> None:
        with self._lock, self._db.read() as session:
            server = session.get_one(Server, server_id)
            indexed = self._revisions.get(server_id, 0)
            if server.configured and server.revision > indexed:
                self._index(session, server, after=indexed)
                self._revisions[server_id] = server.revision
            self._stamps[server_id] = server.stamp
            self.servers = self.servers | {server_id: server}

    def _index(self, session: Session, server: Server, after: int) -> None:
        changed = and_(col(Prompt.server_id) == server.id, col(Prompt.revision) > after)
        removed = session.scalars(select(col(Prompt.id)).where(changed, col(Prompt.removed))).all()

        def documents() -> Iterator[Document]:
            present = (
                select(*_INDEXED_COLUMNS, col(Version.text))
                .join(Version, CURRENT_VERSION)
                .where(changed, ~col(Prompt.removed))
            )
            for row in session.execute(present.execution_options(yield_per=_BATCH)):
                yield document_of(row, server, row.text)

        self.index.update(documents(), removed)


class Indexable(Protocol):
    """A Prompt, or just these columns of one, which load several times faster."""

    id: str
    gateway_name: str
    descriptor: dict[str, Any]
    tags: list[str]
    changed_at: datetime


_INDEXED_COLUMNS: Sequence[Any] = [getattr(Prompt, name) for name in Indexable.__annotations__]


def document_of(prompt: Indexable, server: Server, text: str | None) -> Document:
    descriptor = prompt.descriptor
    return Document(
        id=prompt.id,
        server_id=server.id,
        server_name=server.name,
        name=descriptor["name"],
        title=title_of(descriptor),
        description=descriptor.get("description", ""),
        arguments="\n".join(
            argument[key]
            for argument in descriptor["arguments"]
            for key in ("name", "title", "description")
            if key in argument
        ),
        tags=tuple(dict.fromkeys([*tags_of(descriptor), *prompt.tags])),
        text=text or "",
        gateway_name=prompt.gateway_name,
        changed_at=prompt.changed_at.timestamp(),
    )
