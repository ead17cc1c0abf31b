"""The catalog as one person may see it. Every read starts here, so groups are enforced here."""

from collections.abc import Callable, Sequence
from functools import cached_property

from sqlalchemy import bindparam
from sqlmodel import col, select

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.mirror import CURRENT_VERSION, Mirror
from promptshelf.errors import NotFound
from promptshelf.store.database import Database
from promptshelf.store.tables import Prompt, Server, Status, Version

_PROMPTS_BY_ID = select(Prompt).where(col(Prompt.id).in_(bindparam("ids", expanding=True)))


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
        for entry in self.entries([prompt_id]):
            return entry
        raise NotFound("There is no such prompt.")

    def entry_by_gateway_name(self, name: str) -> Entry:
        with self.db.read() as session:
            prompts = session.exec(select(Prompt).where(Prompt.gateway_name == name)).all()
        for entry in self._visible(prompts):
            return entry
        raise NotFound(f"There is no prompt called {name}.")

    def entries(self, prompt_ids: Sequence[str]) -> list[Entry]:
        """In the order given, without those that the person may not see."""
        with self.db.read() as session:
            prompts = session.exec(_PROMPTS_BY_ID, params={"ids": prompt_ids})
            by_id = {prompt.id: prompt for prompt in prompts}
        return self._visible([by_id[id] for id in prompt_ids if id in by_id])

    def texts(self, entries: Sequence[Entry]) -> dict[str, str | None]:
        """The captured text of each entry's current version, by prompt id."""
        query = select(Prompt.id, Version.text).join(Version, CURRENT_VERSION)
        with self.db.read() as session:
            return dict(
                session.exec(query.where(col(Prompt.id).in_([e.id for e in entries]))).all()
            )

    def _visible(self, prompts: Sequence[Prompt]) -> list[Entry]:
        servers = self.mirror.servers
        return [
            Entry(prompt, server)
            for prompt in prompts
            if (server := servers.get(prompt.server_id)) and self._shows(server)
        ]

    def _shows(self, server: Server) -> bool:
        return server.configured and (not server.groups or self._admits(server.groups))
