"""This process's copy of the server rows and the search index, following the database."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import and_, select
from sqlmodel import Session, col

from promptshelf.catalog.entry import ENTRY_COLUMNS, Entry
from promptshelf.catalog.entry_cache import EntryCache
from promptshelf.catalog.search_document import document_of
from promptshelf.catalog.server import Server
from promptshelf.search import Document, SearchIndex
from promptshelf.search.snapshot import IndexedPrompt
from promptshelf.store.database import Database
from promptshelf.store.enums import Status
from promptshelf.store.tables import CURRENT_VERSION, PromptRow, ServerRow, VersionRow

_BATCH = 2000
_WITH_TEXT = select(col(VersionRow.text), *ENTRY_COLUMNS).join_from(
    PromptRow, VersionRow, CURRENT_VERSION
)


class Mirror:
    """A server's new state shows here only after its prompts are indexed, so `ok` is searchable."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.index = SearchIndex()
        self.servers: dict[str, Server] = {}  # replaced whole, so readers need no lock
        self.entries = EntryCache()
        self._stamps: dict[str, int] = {}
        self._revisions: dict[str, int] = {}
        self._paused: set[str] = set()
        self._lock = threading.Lock()

    def add_new_servers(self) -> None:
        """Those that were `ok` show as connecting, until `catch_up` has indexed their prompts."""
        with self._lock, self._db.read() as session:
            stored = map(Server.of, session.scalars(select(ServerRow)))
            self.servers = {server.id: _not_yet_ok(server) for server in stored} | self.servers

    def outdated(self) -> list[str]:
        with self._db.read() as session:
            stamps = session.execute(
                select(col(ServerRow.id), col(ServerRow.stamp)).order_by(col(ServerRow.configured))
            )
            changed = [id for id, stamp in stamps if self._stamps.get(id) != stamp]
        return [id for id in changed if id not in self._paused]

    @contextmanager
    def paused(self, server_id: str) -> Iterator[None]:
        """Leaves a server out of `outdated` during an import, to index it once and not in parts."""
        self._paused.add(server_id)
        try:
            yield
        finally:
            self._paused.discard(server_id)

    def catch_up(self, server_id: str) -> None:
        with self._lock, self._db.read() as session:
            row = session.get_one(ServerRow, server_id)
            server, indexed = Server.of(row), self._revisions.get(server_id, 0)
            if server.configured and server.revision > indexed:
                self._index(session, server, after=indexed)
                self._revisions[server_id] = server.revision
            elif not server.configured and server_id not in self._stamps:
                # Its prompts may be in the index under the server that has since taken its name.
                past = select(col(PromptRow.id)).filter_by(server_id=server_id)
                self.index.update([], session.scalars(past).all())
            self._stamps[server_id] = row.stamp
            self.servers = self.servers | {server_id: server}

    def documents(self, prompts: Sequence[IndexedPrompt]) -> dict[IndexedPrompt, Document]:
        """Read again from the database, since the index keeps no text."""
        by_id = {prompt.id: prompt for prompt in prompts}
        with self._lock:  # a server is listed here only once its indexing has ended
            servers = self.servers
        documents = {}
        for row in self._db.rows(_WITH_TEXT.where(col(PromptRow.id).in_(by_id))):
            text, *columns = row
            prompt = by_id[row.id]
            documents[prompt] = document_of(Entry(servers[prompt.server_id], *columns), text)
        return documents

    def _index(self, session: Session, server: Server, after: int) -> None:
        changed = and_(col(PromptRow.server_id) == server.id, col(PromptRow.revision) > after)
        removed = select(col(PromptRow.id)).where(changed, col(PromptRow.removed))
        present = _WITH_TEXT.where(changed, ~col(PromptRow.removed))

        def documents() -> Iterator[Document]:
            for text, *columns in session.execute(present.execution_options(yield_per=_BATCH)):
                yield document_of(Entry(server, *columns), text)

        self.index.update(documents(), session.scalars(removed).all())


def _not_yet_ok(server: Server) -> Server:
    return replace(server, status=Status.CONNECTING) if server.status == Status.OK else server
