"""Makes a database session blind to the rows of servers that its caller may not see."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, event, exists
from sqlalchemy.orm import LoaderCriteriaOption, ORMExecuteState, with_loader_criteria
from sqlmodel import Session, SQLModel

from promptshelf.store.tables import ServerRow

_CACHED_AUDIENCES = 32
_OWNER = SQLModel.metadata.tables["prompt"].alias("owner")


def restrict(session: Session, server_ids: Collection[str]) -> None:
    """From now on each SELECT, UPDATE and DELETE in the session covers only these servers."""
    criteria = _criteria(tuple(server_ids))

    @event.listens_for(session, "do_orm_execute")
    def add_criteria(execution: ORMExecuteState) -> None:
        if not execution.is_orm_statement:
            raise TypeError("A statement that bypasses the table classes cannot be restricted.")
        execution.statement = execution.statement.options(*criteria)


@lru_cache(maxsize=_CACHED_AUDIENCES)
def _criteria(server_ids: tuple[str, ...]) -> list[LoaderCriteriaOption]:
    """Building these takes several times as long as a query that uses them."""
    return [
        with_loader_criteria(table, rule, include_aliases=True)
        for table, rule in _rules(server_ids)
    ]


def _rules(server_ids: Collection[str]) -> Iterator[tuple[type[SQLModel], ColumnElement[bool]]]:
    """Found by their columns, so that a new table is covered without being named here."""

    def is_visible(server_id: Any) -> ColumnElement[bool]:
        # IS TRUE keeps the planner from choosing an index on servers over the query's own.
        condition: ColumnElement[bool] = server_id.in_(server_ids).is_(True)
        return condition

    yield ServerRow, is_visible(ServerRow.id)
    tables: list[Any] = SQLModel.__subclasses__()
    for table in tables:
        if "server_id" in table.model_fields:
            yield table, is_visible(table.server_id)
        elif "prompt_id" in table.model_fields:
            yield (
                table,
                exists().where(_OWNER.c.id == table.prompt_id, is_visible(_OWNER.c.server_id)),
            )
