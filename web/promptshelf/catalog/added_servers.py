"""The servers that admins added, with their addresses and credentials encrypted."""

import json
from dataclasses import asdict, replace

from sqlmodel import Session, select

from promptshelf.catalog import identity
from promptshelf.catalog.oauth_records import forget_authorization
from promptshelf.catalog.server_draft import Draft
from promptshelf.errors import Conflict, NotFound, Unavailable
from promptshelf.sources.spec import OAuthClient, ServerSpec
from promptshelf.store.database import Database
from promptshelf.store.tables import AddedServer
from promptshelf.store.vault import Vault, WrongKey


class NameTaken(Conflict):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is already a server called {name}.")


class AddedServers:
    def __init__(self, db: Database, vault: Vault) -> None:
        self._db, self._vault = db, vault
        self._specs: dict[str, ServerSpec] = {}  # by sealed text, which each write renews

    def specs(self) -> list[ServerSpec]:
        """Cheap enough to poll, since only a row that changed is decrypted."""
        with self._db.read() as session:
            rows = session.exec(select(AddedServer).order_by(AddedServer.name)).all()
        self._specs = {row.sealed: self._specs.get(row.sealed) or self._spec(row) for row in rows}
        return list(self._specs.values())

    def get(self, name: str) -> Draft | None:
        """None if it was encrypted with another key."""
        with self._db.read() as session:
            return self._readable(_row(session, name))

    def add(self, draft: Draft) -> None:
        row = AddedServer(name=draft.name, groups=list(draft.groups), sealed=self._seal(draft))
        try:
            with self._db.write() as session:
                session.add(row)
                # A config file may once have used the name.
                forget_authorization(session, identity.server_id(draft.name))
        except Conflict as error:
            raise NameTaken(draft.name) from error

    def update(self, draft: Draft) -> None:
        with self._db.write() as session:
            row = _row(session, draft.name, lock=True)
            if not draft.is_authorized_like(self._readable(row)):
                forget_authorization(session, identity.server_id(draft.name))
            row.groups, row.sealed = list(draft.groups), self._seal(draft)

    def remove(self, name: str) -> None:
        with self._db.write() as session:
            session.delete(_row(session, name, lock=True))
            forget_authorization(session, identity.server_id(name))

    def _seal(self, draft: Draft) -> str:
        secrets = {key: asdict(draft)[key] for key in ("url", "headers", "oauth")}
        return self._vault.seal(json.dumps(secrets))

    def _unseal(self, row: AddedServer) -> Draft:
        secrets = json.loads(self._vault.unseal(row.sealed))
        oauth = secrets["oauth"] and OAuthClient(**secrets["oauth"])
        return Draft(row.name, secrets["url"], secrets["headers"], tuple(row.groups), oauth)

    def _readable(self, row: AddedServer) -> Draft | None:
        try:
            return self._unseal(row)
        except WrongKey:
            return None

    def _spec(self, row: AddedServer) -> ServerSpec:
        try:
            return replace(self._unseal(row).spec, saved_as=identity.digest(row.sealed))
        except Unavailable as error:
            return replace(Draft(row.name, "", groups=tuple(row.groups)).spec, problem=str(error))


def _row(session: Session, name: str, *, lock: bool = False) -> AddedServer:
    if row := session.get(AddedServer, name, with_for_update=lock or None):
        return row
    raise NotFound("There is no such server.")
