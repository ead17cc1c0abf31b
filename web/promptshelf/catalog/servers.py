"""Writes to server rows: configuration, status and the lease on refreshing."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, func, or_, update
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from promptshelf.catalog import identity
from promptshelf.errors import Conflict
from promptshelf.jsontypes import Json
from promptshelf.sources.secrets import masked
from promptshelf.sources.spec import CaptureMode, ServerSpec
from promptshelf.store.columns import now
from promptshelf.store.database import Database
from promptshelf.store.tables import Server, Status
from promptshelf.upstream.transport.link_local import AddedSpec

LEASE = timedelta(seconds=15)

T = TypeVar("T")


class LeaseLost(Conflict):
    def __init__(self) -> None:
        super().__init__("Another replica has taken over refreshing this server; try again.")


def capture_mode(spec: ServerSpec, default: CaptureMode) -> CaptureMode:
    return "all" if spec.transport == "folder" else spec.capture or default


def register(db: Database, specs: Iterable[ServerSpec], default_capture: CaptureMode) -> None:
    """Makes these the configured servers. The others are hidden, and keep their history."""
    wanted = {identity.server_id(spec.name): spec for spec in specs}
    with _writing(db) as session:
        for id in sorted(wanted.keys() - set(session.exec(select(Server.id)))):
            blank = Server(id=id, name=wanted[id].name, configured=False).model_dump()
            session.exec(db.insert(Server).values(blank).on_conflict_do_nothing())
        for server in session.exec(_in_order(select(Server))).all():
            spec = wanted.get(server.id)
            values: dict[str, Any] = (
                _settings(server, spec, default_capture) if spec else {"configured": False}
            )
            if not (spec and spec.enabled and not spec.problem):
                values["lease_holder"] = ""  # so that a refresh which is under way writes no more
            if any(getattr(server, name) != value for name, value in values.items()):
                change(session, server.id, **values)


def _settings(server: Server, spec: ServerSpec, default_capture: CaptureMode) -> dict[str, Any]:
    setup = _setup(spec)
    values = {
        "configured": True,
        "setup": setup,
        # A folder has no groups, and must not lay open the history of a server whose name it got.
        "groups": server.groups if spec.folder else list(spec.groups),
        "capture_mode": capture_mode(spec, default_capture),
    }
    if not spec.enabled:
        return values | {"status": Status.DISABLED, "error": None, "prompt_count": 0}
    if spec.problem:
        since = server.failing_since or now()
        return values | {"status": Status.ERROR, "error": spec.problem, "failing_since": since}
    if setup != server.setup or not server.configured:
        return values | {"status": Status.CONNECTING, "error": None}
    return values


def _setup(spec: ServerSpec) -> Json:
    safe = masked(spec)
    return {
        "transport": safe.transport,
        "origin": safe.origin,
        "added": isinstance(spec, AddedSpec),
        "command": safe.command,
        "args": list(safe.args),
        "env": list(safe.env),
        "url": safe.url,
        "headers": list(safe.headers),
        "folder": safe.folder and str(safe.folder),
        "runnable": safe.enabled and not safe.problem,
        "warnings": list(safe.warnings),
    }


def change(session: Session, server_id: str, holder: str | None = None, **values: Any) -> int:
    """Updates a row so that every replica notices, and returns its revision.

    With a `holder`, only while that replica has the lease. The row stays locked until the
    transaction ends, so one server's revisions commit in order.
    """
    _limit_silence(session)
    statement = update(Server).where(col(Server.id) == server_id)
    if holder:
        statement = statement.where(col(Server.lease_holder) == holder)
    statement = statement.values(stamp=Server.stamp + 1, **values)
    revision: int | None = session.scalar(statement.returning(col(Server.revision)))
    if revision is None:
        raise LeaseLost
    return revision


def next_revision(session: Session, server_id: str, holder: str | None = None) -> int:
    """Call this first in a transaction that changes prompts, and put the result on each."""
    return change(session, server_id, holder, revision=Server.revision + 1)


def record(db: Database, server_id: str, holder: str | None, **values: Any) -> None:
    with db.write() as session:
        change(session, server_id, holder, **values)


def record_failure(db: Database, server_id: str, holder: str, status: Status, cause: str) -> None:
    since = func.coalesce(Server.failing_since, now())
    record(db, server_id, holder, status=status, error=cause, failing_since=since)


def renew_leases(db: Database, server_ids: Collection[str], holder: str) -> set[str]:
    """Extends this replica's leases, claims those that ran out, and returns all that it has."""
    available = or_(col(Server.lease_holder).in_([holder, ""]), col(Server.lease_ends_at) <= now())
    statement = (
        update(Server)
        .where(_locking(col(Server.id).in_(server_ids), available))
        .values(lease_holder=holder, lease_ends_at=now() + LEASE)
    )
    with _writing(db) as session:
        return set(session.scalars(statement.returning(col(Server.id))))


def take_lease_and_restart(db: Database, server_id: str, holder: str) -> int:
    """Takes the lease from whoever has it, and tells all replicas to restart their child."""
    with db.write() as session:
        lease = {"lease_holder": holder, "lease_ends_at": now() + LEASE}
        change(session, server_id, None, restarts=Server.restarts + 1, **lease)
        return session.get_one(Server, server_id).restarts


def release_leases(db: Database, holder: str | None) -> None:
    """Ends one replica's leases or, without a holder, everyone's."""
    held = _locking(col(Server.lease_holder) == holder) if holder else _locking()
    with _writing(db) as session:
        session.exec(update(Server).where(held).values(lease_holder="", lease_ends_at=now()))


def mark_connecting(db: Database, server_ids: Collection[str]) -> None:
    statement = update(Server).where(_locking(col(Server.id).in_(server_ids)))
    with _writing(db) as session:
        session.exec(statement.values(status=Status.CONNECTING, stamp=Server.stamp + 1))


@contextmanager
def _writing(db: Database) -> Iterator[Session]:
    with db.write() as session:
        _limit_silence(session)
        yield session


def _limit_silence(session: Session) -> None:
    """A machine that vanishes closes no connection, and its row locks would last for hours."""
    if session.get_bind().dialect.name == "postgresql":
        limit = f"{LEASE.total_seconds()}s"
        session.execute(select(func.set_config("idle_in_transaction_session_timeout", limit, True)))


def _locking(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return col(Server.id).in_(_in_order(select(Server.id).where(*conditions)).correlate(None))


def _in_order(query: SelectOfScalar[T]) -> SelectOfScalar[T]:
    """Locks rows in one order, and not against foreign keys, so that replicas cannot deadlock."""
    return query.order_by(Server.id).with_for_update(key_share=True)
