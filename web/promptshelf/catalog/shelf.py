"""The catalog as one person may see it. Every read starts here, so groups are enforced here."""

from collections.abc import Callable, Sequence
from functools import cached_property

from anyio.to_thread import run_sync
from sqlalchemy import bindparam, func
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.mirror import CURRENT_VERSION, Mirror
from promptshelf.errors import NotFound
from promptshelf.store.columns import AnyText
from promptshelf.store.database import Database
from promptshelf.store.tables import Prompt, Server, Status, Version

_PROMPTS_BY_ID = select(Prompt).where(col(Prompt.id).in_(bindparam("value", expanding=True)))
_PROMPT_BY_ID = select(Prompt).where(Prompt.id == bindparam("value"))
_PROMPT_BY_GATEWAY_NAME = select(Prompt).where(Prompt.gateway_name == bindparam("value"))
_TEXTS_BY_ID = _PROMPTS_BY_ID.join(Version, CURRENT_VERSION).with_only_columns(
    col(Prompt.id), col(Version.text)
)
_OPENINGS_BY_ID = _TEXTS_BY_ID.with_only_columns(
    col(Prompt.id), func.substr(Version.text, 1, 300, type_=AnyText)
)
_MOST_RECENT = 256


class Shelf:
    def __init__(
        self, db: Database, mirror: Mirror, person: str, admits: Callable[[list[str]], bool]
    ) -> None:
        """`admits` says whether the person may see a server that has these groups."""
        self.db = db
        self.mirror = mirror
        self.person = person
        self._admits = admits

    @cached_property
    def servers(self) -> dict[str, Server]:
        return {id: server for id, server in self.mirror.servers.items() if self._shows(server)}

    @property
    def servers_by_name(self) -> list[Server]:
        return sorted(self.servers.values(), key=lambda server: server.name.casefold())

    @cached_property
    def searchable(self) -> frozenset[str]:
        """The ids of the servers whose prompts are on offer."""
        return frozenset(id for id, each in self.servers.items() if each.status != Status.DISABLED)

    def server(self, server_id: str) -> Server:
        server = self.mirror.servers.get(server_id)
        if server is None or not self._shows(server):
            raise NotFound("There is no such server.")
        return server

    def entry(self, prompt_id: str) -> Entry:
        return self._recall(prompt_id) or self._load(prompt_id, _PROMPT_BY_ID, prompt_id)

    async def fetch(self, prompt_id: str) -> Entry:
        """`entry` for the event loop. A preview that repeats needs no query and no thread."""
        return self._recall(prompt_id) or await run_sync(self.entry, prompt_id)

    async def fetch_by_gateway_name(self, name: str) -> Entry:
        key = f"/mcp/{name}"
        return self._recall(key) or await run_sync(self._load, key, _PROMPT_BY_GATEWAY_NAME, name)

    def entries(self, prompt_ids: Sequence[str]) -> list[Entry]:
        """In the order given, without those that the person may not see."""
        found = {entry.id: entry for entry in self._select(_PROMPTS_BY_ID, prompt_ids)}
        return [found[id] for id in prompt_ids if id in found]

    def texts(self, entries: Sequence[Entry]) -> dict[str, str | None]:
        """The captured text of each entry's current version, by prompt id."""
        return dict(self.db.rows(_TEXTS_BY_ID, value=[entry.id for entry in entries]))

    def openings(self, entries: Sequence[Entry]) -> dict[str, str | None]:
        """Like `texts`, but only the start of each."""
        return dict(self.db.rows(_OPENINGS_BY_ID, value=[entry.id for entry in entries]))

    def _recall(self, key: str) -> Entry | None:
        entry = self.mirror.recent.get(key)
        is_current = entry and entry.server is self.mirror.servers[entry.server.id]
        return entry if entry and is_current and self._shows(entry.server) else None

    def _load(self, key: str, query: SelectOfScalar[Prompt], value: str) -> Entry:
        for entry in self._select(query, value):
            if len(self.mirror.recent) >= _MOST_RECENT:
                self.mirror.recent.clear()
            self.mirror.recent[key] = entry
            return entry
        raise NotFound("There is no such prompt.")

    def _select(self, query: SelectOfScalar[Prompt], value: object) -> list[Entry]:
        servers = self.mirror.servers  # first, so that no prompt is older than its server's row
        return [
            Entry(prompt, server)
            for prompt in self.db.rows(query, value=value)  # read-only, with a Prompt's columns
            if (server := servers.get(prompt.server_id)) and self._shows(server)
        ]

    def _shows(self, server: Server) -> bool:
        return server.configured and (not server.groups or self._admits(server.groups))
